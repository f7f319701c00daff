#include "tests/bench/workload.h"

#include <math.h>

#include "core/sample.h"
#include "tests/support.h"

#define MOST_DISCS 512

struct disc {
    double x, y, radius, heading;
};

size_t workload_frame(size_t step)
{
    return step % WORKLOAD_FRAMES;
}

size_t workload_mask(size_t step)
{
    size_t turn = step % (2 * WORKLOAD_MASKS - 2);
    return turn < WORKLOAD_MASKS ? turn : 2 * WORKLOAD_MASKS - 2 - turn;
}

static struct bitmask mask_at(const struct workload *workload, size_t index)
{
    return bitmask_view(workload->bit_masks[index].host, workload->layout.shape.width,
                        workload->layout.shape.height);
}

/* Returns the mean coverage. */
static double draw_discs(struct workload *workload, const struct disc *discs, size_t count)
{
    double covered = 0;
    for (size_t index = 0; index < WORKLOAD_MASKS; index++) {
        struct bitmask mask = mask_at(workload, index);
        bitmask_clear(&mask);
        for (const struct disc *disc = discs; disc < discs + count; disc++) {
            double x = disc->x + 4 * (double)index * cos(disc->heading);
            double y = disc->y + 4 * (double)index * sin(disc->heading);
            uint32_t bottom = (uint32_t)fmin(fmax(y + disc->radius, 0), mask.height);
            for (uint32_t row = (uint32_t)fmax(y - disc->radius, 0); row < bottom; row++) {
                double half = sqrt(fmax(disc->radius * disc->radius - (row - y) * (row - y), 0));
                bits_set(bitmask_row(&mask, row), (uint32_t)fmax(x - half, 0),
                         (uint32_t)fmin(fmax(x + half, 0), mask.width));
            }
        }
        covered += (double)bitmask_count(&mask) / mask.width / mask.height;
    }
    return covered / WORKLOAD_MASKS;
}

/* Adds discs until the coverage is reached, and then shrinks the last one to just reach it. */
static void make_discs(struct workload *workload, double coverage, uint64_t *random)
{
    const struct image_shape *shape = &workload->layout.shape;
    double scale = shape->height / 1080.0;
    struct disc discs[MOST_DISCS];
    size_t count = 0;
    do {
        double size = random_fraction(random);
        discs[count].radius = scale * (coverage < 0.05 ? 30 + 30 * size : 60 + 120 * size);
        discs[count].x = random_fraction(random) * (double)shape->width;
        discs[count].y = random_fraction(random) * (double)shape->height;
        discs[count++].heading = random_fraction(random) * 2 * M_PI;
    } while (draw_discs(workload, discs, count) < coverage && count < MOST_DISCS);
    do
        discs[count - 1].radius--;
    while (draw_discs(workload, discs, count) >= coverage);
    discs[count - 1].radius++;
    draw_discs(workload, discs, count);
}

static void make_masks(struct workload *workload, const struct workload_spec *spec,
                       uint64_t *random)
{
    bool has_discs = !spec->is_scattered && spec->coverage < 1;
    if (has_discs)
        make_discs(workload, spec->coverage, random);
    for (size_t index = 0; index < WORKLOAD_MASKS; index++) {
        struct bitmask mask = mask_at(workload, index);
        if (!has_discs)
            bitmask_clear(&mask);
        for (uint32_t y = 0; !has_discs && y < mask.height; y++)
            for (uint32_t x = 0; x < mask.width; x++)
                if (random_fraction(random) < spec->coverage)
                    bits_set(bitmask_row(&mask, y), x, x + 1);
        outline_trace(&workload->outlines[index], &mask);
        outline_widen(&mask, &workload->outlines[index], workload->layout.shape.format->group_width,
                      1);
        workload->coverage += outline_coverage(&workload->outlines[index], &mask) / WORKLOAD_MASKS;
        for (uint32_t y = 0; y < mask.height; y++)
            for (uint32_t x = 0; x < mask.width; x++)
                workload->byte_masks[index].host[(size_t)y * mask.width + x] =
                    bitmask_get(&mask, x, y);
    }
}

static void allocate_all(const struct allocator *allocator, struct mapping *mappings, size_t count,
                         size_t size)
{
    struct error error;
    for (size_t index = 0; index < count; index++)
        if (!allocator->allocate(&mappings[index], size, &error))
            bench_fail("%s", error.message);
}

void workload_init(struct workload *workload, const struct workload_spec *spec,
                   const struct allocator *allocator)
{
    struct image_shape shape = {format_find(spec->format), spec->width, spec->height};
    *workload = (struct workload){allocator, image_layout_strided(shape, spec->stride)};
    allocate_all(allocator, workload->frames, WORKLOAD_FRAMES, workload->layout.size);
    allocate_all(allocator, workload->bit_masks, WORKLOAD_MASKS,
                 bitmask_bytes(spec->width, spec->height));
    allocate_all(allocator, workload->byte_masks, WORKLOAD_MASKS,
                 (size_t)spec->width * spec->height);
    struct error error;
    struct plan_request request = {.input = &workload->layout, .outside = OUTSIDE_CLEAR};
    if (!plan_from_json(&workload->plan, request, cJSON_Parse(WORKLOAD_OPS), &error))
        bench_fail("%s", error.message);
    uint64_t random = 1;
    make_masks(workload, spec, &random);
    for (size_t index = 0; index < WORKLOAD_FRAMES; index++)
        random_fill(&random, workload->frames[index].host, workload->layout.size,
                    shape.format->sample == SAMPLE_F32);
}

void workload_finish(struct workload *workload)
{
    for (size_t index = 0; index < WORKLOAD_FRAMES; index++)
        workload->allocator->release(&workload->frames[index]);
    for (size_t index = 0; index < WORKLOAD_MASKS; index++) {
        workload->allocator->release(&workload->bit_masks[index]);
        workload->allocator->release(&workload->byte_masks[index]);
    }
}

void workload_check(const struct workload *workload, size_t step, const uint8_t *output,
                    size_t stride, const char *who)
{
    const struct image_layout *layout = &workload->layout;
    enum sample_type type = layout->shape.format->sample;
    bool is_yuyv = layout->shape.format->model == MODEL_YUV;
    size_t samples = layout->plane[0].row_bytes / type;
    size_t per_pixel = samples / layout->shape.width;
    for (size_t y = 0; y < layout->shape.height; y++) {
        const uint8_t *input =
            workload->frames[workload_frame(step)].host + y * layout->plane[0].stride;
        const uint8_t *mask =
            workload->byte_masks[workload_mask(step)].host + y * layout->shape.width;
        for (size_t index = 0; index < samples; index++) {
            bool is_chroma = is_yuyv && index % 2 == 1;
            float wanted = sample_load(input, index, type);
            wanted = is_chroma ? wanted : wanted * 0.5f + 1;
            wanted = type == SAMPLE_F32 ? wanted : rintf(wanted);
            if (!mask[index / per_pixel])
                wanted = is_chroma ? 128 : is_yuyv ? 16 : 0;
            float got = sample_load(output + y * stride, index, type);
            if (got != wanted)
                bench_fail("%s is wrong at step %zu, row %zu, sample %zu: %g, not %g", who, step, y,
                           index, got, wanted);
        }
    }
}
