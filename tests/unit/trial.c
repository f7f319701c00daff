#include "tests/unit/unit.h"

#include "tests/unit/trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/sample.h"

#define RESULTS_BYTES (16 << 20)

static void side_init(struct side *side, struct trial *trial, const cJSON *ops,
                      enum outside outside)
{
    struct plan_request request = {&trial->layout, trial->cover, .outside = outside,
                                   .mask_varies = !trial->mask_is_fixed};
    struct program_options options = {trial->slots, random_between(&trial->random, 0, 3) == 0,
                                      random_between(&trial->random, 0, 2) == 0};
    const struct allocator *allocator = side->engine->allocator;
    struct plan plan;
    struct error error;
    if (!plan_from_json(&plan, request, cJSON_Duplicate(ops, true), &error))
        fail_msg("%s: %s\n", error.path, error.message);
    side->queue = side->engine->queue_create(STREAMS, &error);
    side->runner = runner_create(side->engine, &plan, options, &error);
    assert_true(side->queue && side->runner);
    trial->output = &runner_plan(side->runner)->output;
    size_t mask_bytes = bitmask_bytes(trial->output->shape.width, trial->output->shape.height);
    for (size_t slot = 0; slot < trial->slots; slot++) {
        assert_true(allocator->allocate(&side->outputs[slot], trial->output->size, &error));
        assert_true(allocator->allocate(&side->masks[slot], mask_bytes, &error));
        memset(side->outputs[slot].host, side == trial->sides ? 0x11 : 0x22, trial->output->size);
    }
}

void trial_init(struct trial *trial, cJSON *ops, enum outside outside)
{
    static struct engine_choice gpu;
    const struct image_shape *shape = &trial->layout.shape;
    struct error error;
    if (!gpu.engine && !engine_choose("cuda", &gpu, &error))
        fail_msg("%s\n", error.message);
    for (size_t index = 0; index < STREAMS; index++)
        assert_true(
            gpu.engine->allocator->allocate(&trial->inputs[index], trial->layout.size, &error));
    for (size_t index = 0; index <= STREAMS; index++)
        assert_true(bitmask_init(&trial->masks[index], shape->width, shape->height, &error));
    for (size_t index = 0; index < 2; index++) {
        trial->sides[index].engine = index == 0 ? &cpu_engine : gpu.engine;
        side_init(&trial->sides[index], trial, ops, outside);
    }
    char *text = cJSON_PrintUnformatted(ops);
    assert_true(asprintf(&trial->description, "%ux%u %s, stride %u, outside %d, %s", shape->width,
                         shape->height, shape->format->name, trial->layout.plane[0].stride, outside,
                         text) > 0);
    free(text);
    cJSON_Delete(ops);
}

void trial_finish(struct trial *trial)
{
    for (struct side *side = trial->sides; side < trial->sides + 2; side++) {
        runner_destroy(side->runner);
        side->engine->queue_destroy(side->queue);
        for (size_t slot = 0; slot < trial->slots; slot++) {
            side->engine->allocator->release(&side->outputs[slot]);
            side->engine->allocator->release(&side->masks[slot]);
        }
    }
    for (size_t index = 0; index < STREAMS; index++)
        trial->sides[1].engine->allocator->release(&trial->inputs[index]);
    for (size_t index = 0; index <= STREAMS; index++)
        bitmask_finish(&trial->masks[index]);
    cover_destroy(trial->cover);
    free(trial->description);
}

void trial_fill_input(struct trial *trial, unsigned stream)
{
    const struct image_layout *layout = &trial->layout;
    uint8_t *pixels = trial->inputs[stream].host;
    random_fill(&trial->random, pixels, layout->size, false);
    for (unsigned plane = 0; layout->shape.format->sample == SAMPLE_F32 && plane < MAX_PLANES;
         plane++)
        for (uint32_t row = 0; row < layout->plane[plane].rows; row++)
            for (size_t index = 0; index < layout->plane[plane].row_bytes / sizeof(float); index++)
                sample_store(pixels + image_row_offset(layout, plane, row), index, SAMPLE_F32,
                             random_fraction(&trial->random));
}

void trial_submit(struct trial *trial, unsigned stream, uint32_t slot, bool uses_fixed_mask)
{
    const struct mapping *input = &trial->inputs[stream];
    const struct image_shape *shape = &trial->output->shape;
    if (trial->cover)
        cover_measure(trial->cover, &trial->layout, input->host);
    for (struct side *side = trial->sides; side < trial->sides + 2; side++) {
        struct runner_job *job = &side->jobs[stream];
        *job = (struct runner_job){
            .queue = side->queue,
            .stream = stream,
            .input = side->engine == &cpu_engine ? input->host : input->device,
            .slot = {slot, bitmask_view(side->masks[slot].host, shape->width, shape->height),
                     side->masks[slot].device, side->outputs[slot].device},
            .mask_version = uses_fixed_mask,
        };
        struct traced_mask canvas = runner_canvas(side->runner, job);
        if (canvas.mask.words) {
            bitmask_copy(&canvas.mask, &trial->masks[uses_fixed_mask ? FIXED_MASK : stream]);
            outline_trace(canvas.outline, &canvas.mask);
        }
        struct error error;
        if (!runner_submit(side->runner, job, &(double){0}, &error))
            fail_msg("%s\n", error.message);
    }
}

struct bus_bytes trial_compare(struct trial *trial, unsigned stream)
{
    static char texts[2][RESULTS_BYTES];
    struct bus_bytes bytes;
    struct error error;
    for (size_t index = 0; index < 2; index++) {
        struct results results = results_in(texts[index], RESULTS_BYTES);
        struct side *side = &trial->sides[index];
        if (!runner_collect(side->runner, &side->jobs[stream], &results, &bytes, &error))
            fail_msg("%s: %s\n", trial->description, error.message);
    }
    if (strcmp(texts[0], texts[1]) != 0)
        fail_msg("%s: the results differ\n%.300s\n%.300s\n", trial->description, texts[0],
                 texts[1]);
    uint32_t slot = trial->sides[0].jobs[stream].slot.index;
    for (unsigned plane = 0; plane < trial->output->shape.format->planes; plane++) {
        for (uint32_t row = 0; row < trial->output->plane[plane].rows; row++) {
            size_t offset = image_row_offset(trial->output, plane, row);
            if (memcmp(trial->sides[0].outputs[slot].host + offset,
                       trial->sides[1].outputs[slot].host + offset,
                       trial->output->plane[plane].row_bytes) != 0)
                fail_msg("%s: plane %u differs in row %u\n", trial->description, plane, row);
        }
    }
    return bytes;
}
