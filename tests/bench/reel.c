#include "tests/bench/reel.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/scene.h"
#include "core/clock.h"
#include "core/sample.h"
#include "tests/bench/bench.h"
#include "tests/bench/script.h"
#include "tests/support.h"

#define PASSES 9                  /* odd, to end going forward */
#define SWEEP_BYTES (512ul << 20) /* more than any cache that one core fills */
#define STRIPE_PIXELS 12

/* In fractions of the frame. Together they cover a tenth of it. */
static const struct thing {
    float x, y, width, height, speed;
} things[] = {
    {0.05f, 0.10f, 0.16f, 0.25f, 0.008f},
    {0.70f, 0.62f, 0.20f, 0.20f, -0.004f},
    {0.45f, 0.40f, 0.05f, 0.40f, 0},
};

struct box {
    uint32_t left, right, top, bottom;
};

static struct box place(const struct reel *reel, const struct thing *thing, size_t frame)
{
    float width = (float)reel->layout.shape.width;
    float height = (float)reel->layout.shape.height;
    uint32_t left = (uint32_t)((thing->x + thing->speed * (float)frame) * width);
    uint32_t top = (uint32_t)(thing->y * height);
    return (struct box){left, left + (uint32_t)(thing->width * width), top,
                        top + (uint32_t)(thing->height * height)};
}

bool reel_has_thing(const struct reel *reel, size_t frame, uint32_t x, uint32_t y)
{
    for (size_t index = 0; index < COUNT_OF(things); index++) {
        struct box box = place(reel, &things[index], frame);
        if (x >= box.left && x < box.right && y >= box.top && y < box.bottom)
            return true;
    }
    return false;
}

static void paint_thing(const struct reel *reel, const struct thing *thing, size_t frame)
{
    const struct image_layout *layout = &reel->layout;
    struct color stripes[] = {image_black(&layout->shape), image_white(&layout->shape)};
    struct box box = place(reel, thing, frame);
    for (uint32_t y = box.top; y < box.bottom; y++)
        for (uint32_t x = box.left; x < box.right; x += STRIPE_PIXELS)
            image_paint_row(layout, reel_frame(reel, frame), y, x,
                            MIN(x + STRIPE_PIXELS, box.right),
                            &stripes[(x - box.left) / STRIPE_PIXELS % 2]);
}

/* Triangular, with a deviation of about 1% of full scale. */
static void add_noise(const struct reel *reel, uint8_t *frame, uint64_t *random)
{
    const struct format *format = reel->layout.shape.format;
    float unit = format->full_scale / 10000;
    uint64_t bits = 0;
    for (size_t index = 0; index < reel->layout.size / format->sample; index++) {
        bits = index % 4 ? bits >> 16 : random_next(random);
        float noise = unit * (float)((int)(bits & 0xff) - (int)(bits >> 8 & 0xff));
        float value = sample_load(frame, index, format->sample) + noise;
        sample_store(frame, index, format->sample,
                     sample_quantise(value, format->sample, format->full_scale));
    }
}

static size_t mapped_bytes(const struct reel *reel)
{
    const struct image_layout *layout = &reel->layout;
    return (REEL_FRAMES + 1) * layout->size + (size_t)layout->shape.width * layout->shape.height;
}

static void reel_init(struct reel *reel, struct image_shape shape)
{
    *reel = (struct reel){image_layout_strided(shape, 0), memfd_create("reel", 0), MAP_FAILED};
    if (ftruncate(reel->fd, (off_t)mapped_bytes(reel)) == 0)
        reel->frames =
            mmap(NULL, mapped_bytes(reel), PROT_READ | PROT_WRITE, MAP_SHARED, reel->fd, 0);
    if (reel->frames == MAP_FAILED)
        bench_fail("cannot map %zu bytes of frames", mapped_bytes(reel));
    reel->peer_output = reel_frame(reel, REEL_FRAMES + 1);
    uint64_t random = 1;
    for (size_t frame = 0; frame <= REEL_FRAMES; frame++) {
        scene_draw(&reel->layout, reel_frame(reel, frame), 0);
        for (size_t index = 0; frame > 0 && index < COUNT_OF(things); index++)
            paint_thing(reel, &things[index], frame);
        add_noise(reel, reel_frame(reel, frame), &random);
    }
}

void reel_finish(struct reel *reel)
{
    if (!reel->frames)
        return;
    munmap(reel->frames, mapped_bytes(reel));
    close(reel->fd);
}

void reel_change(struct reel *reel, struct image_shape shape)
{
    struct image_layout wanted = image_layout_strided(shape, 0);
    if (image_shape_equal(&wanted.shape, &reel->layout.shape))
        return;
    reel_finish(reel);
    reel_init(reel, shape);
}

/* One load a cache line brings in every byte, with the least work. */
static void read_lines(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 64)
        (void)((const volatile uint8_t *)bytes)[at];
}

static double time_pass(const struct reel *reel, struct reel_work work, bool is_forward)
{
    int64_t total_ns = 0;
    for (size_t step = 0; step < REEL_FRAMES; step++) {
        const uint8_t *frame = reel_frame(reel, is_forward ? step + 1 : REEL_FRAMES - step);
        if (work.prepare)
            work.prepare(work.context, frame);
        int64_t started_ns = clock_ns();
        work.run(work.context, frame);
        total_ns += clock_ns() - started_ns;
    }
    return (double)total_ns / 1000 / REEL_FRAMES;
}

double reel_time(const struct reel *reel, struct reel_work work)
{
    uint8_t *sweep = mmap(NULL, SWEEP_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (sweep == MAP_FAILED)
        bench_fail("cannot map %lu bytes to empty the caches with", SWEEP_BYTES);
    double times[PASSES];
    for (size_t pass = 0; pass < PASSES; pass++) {
        read_lines(sweep, SWEEP_BYTES);
        times[pass] = time_pass(reel, work, pass % 2 == 0);
    }
    munmap(sweep, SWEEP_BYTES);
    return bench_median(times, PASSES);
}

static void read_first_plane(void *plane, const uint8_t *frame)
{
    const struct plane_layout *first = plane;
    read_lines(frame, (size_t)first->stride * first->rows);
}

double reel_time_reading(const struct reel *reel)
{
    struct plane_layout plane = reel->layout.plane[0];
    return reel_time(reel, (struct reel_work){.run = read_first_plane, .context = &plane});
}

double reel_time_peer(const struct reel *reel, const char *script, const char *work)
{
    const struct image_shape *shape = &reel->layout.shape;
    char description[256];
    snprintf(description, sizeof description,
             "{\"fd\": %d, \"format\": \"%s\", \"width\": %u, \"height\": %u, \"frames\": %d, "
             "\"frame_bytes\": %zu, \"passes\": %d, \"sweep_bytes\": %lu}",
             reel->fd, shape->format->name, shape->width, shape->height, REEL_FRAMES,
             reel->layout.size, PASSES, SWEEP_BYTES);
    cJSON *time = script_run((const char *[]){script, work, description, NULL});
    double us = cJSON_GetNumberValue(time);
    cJSON_Delete(time);
    return us;
}
