/* Ops on the CPU engine, and `blobs` on both, beside OpenCV; one thread each. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/op_rig.h"
#include "tests/bench/reel.h"
#include "tests/bench/script.h"

/* The peer writes every frame to the same memory, so the ring is as small as it can be. */
#define SLOTS 2

#define BLOB_COLUMNS 10
#define BLOBS (BLOB_COLUMNS * BLOB_COLUMNS)
#define BLOBS_OP "{'op': 'blobs', 'contours': true}"

struct cpu_case {
    const char *name; /* and of its peer in op_peers.py */
    const char *format;
    const char *ops;
    double tolerance; /* of the mean distance from the peer's first channel; negative for none */
};

#define TO(format) "{'op': 'convert', 'format': '" format "'}"
#define WINDOW(op, radius) "{'op': '" op "', 'radius': " #radius "}"

/* Neighbours with the same format share a reel. */
static const struct cpu_case cases[] = {
    {"linear", "gray8", "{'op': 'linear', 'gain': 1.2, 'offset': 5}", 0.01},
    {"threshold", "gray8", "{'op': 'threshold', 'level': 128}", 0},
    {"gamma", "gray8", "{'op': 'gamma', 'gamma': 2.2}", 0},
    {"time_average", "gray8", "{'op': 'time_average', 'frames': 4}", -1},
    {"box-1", "gray8", WINDOW("box", 1), 0.1},
    {"box-5", "gray8", WINDOW("box", 5), 0.1},
    {"box-100", "gray8", WINDOW("box", 100), 0.1},
    {"gaussian", "gray8", "{'op': 'gaussian', 'sigma': 1}", 0.2},
    {"median-1", "gray8", WINDOW("median", 1), 0},
    {"median-2", "gray8", WINDOW("median", 2), 0},
    {"median-4", "gray8", WINDOW("median", 4), 0},
    {"sobel", "gray8", "{'op': 'sobel'}", 0.01},
    {"erode-1", "gray8", WINDOW("erode", 1), 0},
    {"dilate-5", "gray8", WINDOW("dilate", 5), 0},
    {"dilate-100", "gray8", WINDOW("dilate", 100), 0},
    {"adaptive-5", "gray8", "{'op': 'adaptive_threshold', 'radius': 5, 'offset': 3}", 16},
    {"pixelate", "gray8", "{'op': 'pixelate', 'size': 8}", 0.1},
    {"crop", "gray8", "{'op': 'crop', 'x': 0.1, 'y': 0.1, 'width': 0.8, 'height': 0.8}", 0},
    {"bin", "gray8", "{'op': 'bin', 'factor': 2}", 0.2},
    {"shrink", "gray8", "{'op': 'resize', 'width': 800, 'height': 450}", 0.1},
    {"enlarge", "gray8", "{'op': 'resize', 'width': 3840, 'height': 2160}", -1},
    {"stats", "gray8", "{'op': 'stats'}", 0},
    {"histogram", "gray8", "{'op': 'stats', 'bins': 256}", 0},
    {"demosaic", "rggb8", TO("rgb24"), 0.5},
    {"yuyv-to-rgb", "yuyv", TO("rgb24"), 0.5},
    {"nv12-to-rgb", "nv12", TO("rgb24"), 0.5},
    {"rgb-to-gray", "rgb24", TO("gray8"), 0.1},
    {"rgb-box-1", "rgb24", WINDOW("box", 1), 0.1},
    {"fold", "f32", "{'op': 'fold', 'size': 1920}", -1},
};

static const struct {
    double coverage;
    double target;
} variants[] = {{1, 1}, {0.25, 2}, {0.1, 4}};

static void run_frame(void *rig, const uint8_t *frame)
{
    op_rig_run(rig, frame);
}

static void check_near_peer(const struct op_rig *rig, const struct reel *reel,
                            const struct cpu_case *one)
{
    const struct image_shape *shape = &rig->plan->output.shape;
    double distance = 0;
    for (uint32_t y = 0; y < shape->height; y++)
        for (uint32_t x = 0; x < shape->width; x++)
            distance += fabsf(op_rig_pixel(rig, x, y) -
                              (float)reel->peer_output[(size_t)y * shape->width + x]);
    distance /= (double)shape->width * shape->height;
    if (distance > one->tolerance)
        bench_fail("%s is %.3f levels from OpenCV on average", one->name, distance);
}

static void run_case(const struct cpu_case *one, struct reel *reel)
{
    double peer_us = 0;
    for (size_t variant = 0; variant < COUNT_OF(variants); variant++) {
        char name[64];
        snprintf(name, sizeof name, "cpu-%s-%.0f", one->name, 100 * variants[variant].coverage);
        if (!bench_wants(name) || !script_offers_opencv(name))
            continue;
        reel_change(reel, (struct image_shape){format_find(one->format), 1920, 1080});
        if (peer_us == 0)
            peer_us = reel_time_peer(reel, "tests/bench/op_peers.py", one->name);
        struct op_rig rig;
        if (!op_rig_init(&rig, &cpu_engine, &reel->layout, one->ops, SLOTS, false))
            bench_fail("%s cannot be planned", name);
        rig.masks = op_masks(variants[variant].coverage);
        double time_us = reel_time(reel, (struct reel_work){NULL, run_frame, &rig});
        if (one->tolerance >= 0 && rig.masks)
            op_rig_check(&rig, one->ops, reel_frame(reel, REEL_FRAMES), name);
        else if (one->tolerance >= 0)
            check_near_peer(&rig, reel, one);
        bench_report((struct outcome){name, time_us, "OpenCV", peer_us, variants[variant].target});
        op_rig_finish(&rig);
    }
}

/* Rings of many sizes, on black. */
static void draw_blobs(const struct reel *reel)
{
    const struct image_shape *shape = &reel->layout.shape;
    uint32_t width = shape->width / BLOB_COLUMNS;
    uint32_t height = shape->height / BLOB_COLUMNS;
    for (size_t frame = 0; frame <= REEL_FRAMES; frame++) {
        for (uint32_t y = 0; y < shape->height; y++) {
            for (uint32_t x = 0; x < shape->width; x++) {
                double radius = 12 + (x / width * 7 + y / height * 3 + frame) % 36;
                double distance = hypot(x % width - width / 2.0, y % height - height / 2.0);
                reel_frame(reel, frame)[(size_t)y * shape->width + x] =
                    distance < radius && distance > radius / 4 ? 200 : 0;
            }
        }
    }
}

struct pinned_reel {
    struct op_rig rig;
    struct mapping memory;
};

static void run_pinned(void *context, const uint8_t *frame)
{
    struct pinned_reel *pinned = context;
    op_rig_run(&pinned->rig, pinned->memory.device + (frame - pinned->memory.host));
}

static void run_blobs(const char *name, const struct engine *engine)
{
    struct reel reel = {0};
    reel_change(&reel, (struct image_shape){format_find("gray8"), 1920, 1080});
    draw_blobs(&reel);
    double peer_us = reel_time_peer(&reel, "tests/bench/op_peers.py", "blobs");
    struct pinned_reel pinned = {
        .memory = {reel.frames, .size = round_to_pages((REEL_FRAMES + 1) * reel.layout.size)}};
    struct error error;
    if (!engine->allocator->attach(&pinned.memory, &error) ||
        !op_rig_init(&pinned.rig, engine, &reel.layout, BLOBS_OP, SLOTS, false))
        bench_fail("%s cannot be set up", name);
    double time_us = reel_time(&reel, (struct reel_work){NULL, run_pinned, &pinned});
    cJSON *results = cJSON_Parse(pinned.rig.slot.results.text);
    if (cJSON_GetArraySize(json_get(json_get(results, "blobs"), "items")) != BLOBS)
        bench_fail("%s did not find %d blobs", name, BLOBS);
    bench_report((struct outcome){name, time_us, "OpenCV components + findContours", peer_us, 2});
    cJSON_Delete(results);
    op_rig_finish(&pinned.rig);
    engine->allocator->detach(&pinned.memory);
    reel_finish(&reel);
}

void run_cpu_op_cases(void)
{
    struct reel reel = {0};
    for (const struct cpu_case *one = cases; one < cases + COUNT_OF(cases); one++)
        run_case(one, &reel);
    reel_finish(&reel);
    if (bench_wants("cpu-blobs") && script_offers_opencv("cpu-blobs"))
        run_blobs("cpu-blobs", &cpu_engine);
    const char *reason = NULL;
    if (!bench_wants("gpu-blobs") || !script_offers_opencv("gpu-blobs"))
        return;
    if (bench_gpu(&reason))
        run_blobs("gpu-blobs", bench_gpu(&reason));
    else
        bench_skip("gpu-blobs", reason);
}
