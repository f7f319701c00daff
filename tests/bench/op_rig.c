#include "tests/bench/op_rig.h"

#include <stdio.h>
#include <string.h>

#include "capture/mask/scale.h"
#include "tests/support.h"

bool op_rig_init(struct op_rig *rig, const struct engine *engine, const struct image_layout *input,
                 const char *ops, uint32_t slots, bool mask_moves)
{
    char text[1024];
    snprintf(text, sizeof text, "[%s]", ops);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct plan plan = {0};
    struct error error;
    *rig = (struct op_rig){engine, .mask_moves = mask_moves};
    if (!plan_from_json(&plan, (struct plan_request){input, .mask_varies = mask_moves},
                        cJSON_Parse(text), &error)) {
        plan_finish(&plan);
        return false;
    }
    struct ring_shape shape = {plan.output, slots, plan.results_bytes};
    if (!(rig->runner = runner_create(engine, &plan, (struct program_options){slots}, &error)) ||
        !(rig->ring = ring_create(&shape, engine->allocator, &error)) ||
        !(rig->queue = engine->queue_create(1, &error)))
        bench_fail("%s: %s", ops, error.message);
    rig->plan = runner_plan(rig->runner);
    return true;
}

void op_rig_finish(struct op_rig *rig)
{
    runner_destroy(rig->runner);
    rig->engine->queue_destroy(rig->queue);
    ring_destroy(rig->ring);
}

static void draw_mask(const struct op_rig *rig, struct traced_mask *canvas)
{
    if (!rig->masks) {
        bitmask_fill(&canvas->mask);
        outline_fill(canvas->outline, canvas->mask.width, canvas->mask.height);
        return;
    }
    size_t index = rig->mask_moves ? workload_mask(rig->step) : WORKLOAD_MASKS / 2;
    const struct image_shape *shape = &rig->masks->layout.shape;
    struct bitmask source =
        bitmask_view(rig->masks->bit_masks[index].host, shape->width, shape->height);
    if (source.width == canvas->mask.width && source.height == canvas->mask.height) {
        outline_copy(&canvas->mask, canvas->outline, &source, &rig->masks->outlines[index]);
    } else {
        mask_scale(&canvas->mask, &source);
        outline_trace(canvas->outline, &canvas->mask);
    }
}

void op_rig_run(struct op_rig *rig, const uint8_t *input)
{
    struct slot_view *slot = &rig->slot;
    ring_claim(rig->ring, true, slot);
    struct runner_job job = {rig->queue,
                             0,
                             input,
                             {slot->index, slot->mask, slot->device_mask, slot->device_pixels},
                             !rig->mask_moves};
    struct traced_mask canvas = runner_canvas(rig->runner, &job);
    if (canvas.mask.words)
        draw_mask(rig, &canvas);
    struct error error;
    if (!runner_submit(rig->runner, &job, &slot->header->coverage, &error) ||
        !runner_collect(rig->runner, &job, &slot->results, &(struct bus_bytes){0}, &error))
        bench_fail("%s", error.message);
    ring_publish(rig->ring, slot, &rig->plan->output.shape, false);
    rig->step++;
}

float op_rig_pixel(const struct op_rig *rig, uint32_t x, uint32_t y)
{
    return image_read_pixel(&rig->plan->output, rig->slot.pixels, x, y).channel[0];
}

void op_rig_check(const struct op_rig *rig, const char *ops, const uint8_t *input, const char *name)
{
    const struct image_shape *shape = &rig->plan->output.shape;
    struct op_rig whole;
    if (!op_rig_init(&whole, &cpu_engine, &rig->plan->input, ops, 2, false))
        bench_fail("%s cannot be planned", name);
    op_rig_run(&whole, input);
    for (uint32_t y = 0; y < shape->height; y += 3) {
        for (uint32_t x = 0; x < shape->width; x += 3) {
            float wanted = bitmask_get(&rig->slot.mask, x, y) ? op_rig_pixel(&whole, x, y)
                                                              : image_black(shape).channel[0];
            if (op_rig_pixel(rig, x, y) != wanted)
                bench_fail("%s is wrong at (%u, %u)", name, x, y);
        }
    }
    op_rig_finish(&whole);
}

const struct workload *op_masks(double coverage)
{
    static struct workload made[4];
    static double coverages[COUNT_OF(made)];
    size_t index = 0;
    while (index + 1 < COUNT_OF(made) && coverages[index] != 0 && coverages[index] != coverage)
        index++;
    if (coverage < 1 && coverages[index] != coverage) {
        coverages[index] = coverage;
        workload_init(&made[index],
                      &(struct workload_spec){"gray8", 1920, 1080, .coverage = coverage},
                      &host_allocator);
    }
    return coverage < 1 ? &made[index] : NULL;
}
