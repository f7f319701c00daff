/* Ops on the GPU, from host memory to host memory, beside NPP with pinned transfers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/scene.h"
#include "core/clock.h"
#include "tests/bench/contender.h"
#include "tests/bench/npp_peer.h"
#include "tests/bench/op_rig.h"
#include "tests/support.h"

enum {
    FRAMES = 4,
    SLOTS = 8,
    MOST_RUNS = 300,
    VARIANTS = 4,
    ENOUGH_US = 100000
};

/* The masks are fixed, but for the last. */
static const struct {
    const char *suffix;
    double coverage;
} variants[VARIANTS] = {{"100", 1}, {"50", 0.5}, {"10", 0.1}, {"10-moving", 0.1}};

struct gpu_case {
    const char *name;
    const char *format;
    uint32_t width, height;
    const char *ops;
    enum npp_work work;
    int size;
    double targets[VARIANTS]; /* 0 is only reported, and a negative one is not run */
    double limit_us;          /* if not 0, the peer is this time and not NPP */
    double most_device_mb;    /* 0 if that is not reported */
};

#define HD 1920, 1080
#define SMALL         \
    {                 \
        1.4, 2.3, 4.5 \
    }
#define LARGE     \
    {             \
        1.1, 2, 4 \
    }
#define UNMASKED      \
    {                 \
        1, -1, -1, -1 \
    }
#define TO(format) "{'op': 'convert', 'format': '" format "'}"
#define WINDOW(op, radius) "{'op': '" op "', 'radius': " #radius "}"

static const struct gpu_case cases[] = {
    {"yuyv-to-rgb", "yuyv", HD, TO("rgb24"), NPP_CONVERT, 0, SMALL},
    {"yuv420-to-rgb", "yuv420", HD, TO("rgb24"), NPP_CONVERT, 0, SMALL},
    {"rgb-to-gray", "rgb24", HD, TO("gray8"), NPP_CONVERT, 0, SMALL},
    {"demosaic", "rggb8", HD, TO("rgb24"), NPP_CONVERT, 0, SMALL},
    {"box-1", "gray8", HD, WINDOW("box", 1), NPP_BOX, 1, SMALL},
    {"box-4", "gray8", HD, WINDOW("box", 4), NPP_BOX, 4, SMALL},
    {"gaussian-9x9", "gray8", HD, "{'op': 'gaussian', 'sigma': 1}", NPP_GAUSSIAN, 4, SMALL},
    {"median-1", "gray8", HD, WINDOW("median", 1), NPP_MEDIAN, 1, SMALL},
    {"median-2", "gray8", HD, WINDOW("median", 2), NPP_MEDIAN, 2, SMALL},
    {"median-4", "gray8", HD, WINDOW("median", 4), NPP_MEDIAN, 4, SMALL},
    {"sobel", "gray8", HD, "{'op': 'sobel'}", NPP_SOBEL, 1, SMALL},
    {"erode-1", "gray8", HD, WINDOW("erode", 1), NPP_ERODE, 1, SMALL},
    {"dilate-4", "gray8", HD, WINDOW("dilate", 4), NPP_DILATE, 4, SMALL},
    {"adaptive-2", "gray8", HD, "{'op': 'adaptive_threshold', 'radius': 2, 'offset': 3}",
     NPP_ADAPTIVE, 2, SMALL},
    {"pixelate-8", "gray8", HD, "{'op': 'pixelate', 'size': 8}", NPP_PIXELATE, 8, SMALL},
    {"box-5", "gray8", HD, WINDOW("box", 5), NPP_BOX, 5, LARGE},
    {"box-100", "gray8", HD, WINDOW("box", 100), NPP_BOX, 100, LARGE},
    {"erode-5", "gray8", HD, WINDOW("erode", 5), NPP_ERODE, 5, LARGE},
    {"erode-100", "gray8", HD, WINDOW("erode", 100), NPP_ERODE, 100, LARGE},
    {"gaussian-15x15", "gray8", HD, "{'op': 'gaussian', 'sigma': 1.75}", NPP_GAUSSIAN, 7, LARGE},
    {"shrink",
     "gray8",
     HD,
     "{'op': 'resize', 'width': 800, 'height': 450}",
     NPP_RESIZE,
     0,
     {1, 2, 4}},
    {"enlarge", "gray8", HD, "{'op': 'resize', 'width': 3840, 'height': 2160}", NPP_RESIZE, 0,
     LARGE},
    {"small-box", "gray8", 512, 512, WINDOW("box", 1), NPP_BOX, 1, {1.5, 2, -1, -1}},
    {"small-median", "gray8", 512, 512, WINDOW("median", 1), NPP_MEDIAN, 1, {1.5, 2, -1, -1}},
    {"huge-box", "gray8", 10000, 10000, WINDOW("box", 100), .targets = UNMASKED, .limit_us = 7000,
     .most_device_mb = 1000},
    {"fold-512", "c64", 256, 128, "{'op': 'fold', 'size': 512}", .targets = UNMASKED,
     .limit_us = 20},
    {"fold-1024", "c64", 256, 128, "{'op': 'fold', 'size': 1024}", .targets = UNMASKED,
     .limit_us = 20},
    {"fold-4096", "c64", 256, 128, "{'op': 'fold', 'size': 4096}", .targets = UNMASKED,
     .limit_us = 20},
};

/* These are timed in every format that takes them, unmasked, beside the link's floor. */
static const struct {
    const char *name;
    const char *ops;
} swept[] = {
    {"gamma", "{'op': 'gamma', 'gamma': 2.2}"},
    {"time_average", "{'op': 'time_average', 'frames': 8}"},
    {"to-rgb24", TO("rgb24")},
    {"to-nv12", TO("nv12")},
    {"to-rgbf32p", TO("rgbf32p")},
    {"box", WINDOW("box", 2)},
    {"wide-box", WINDOW("box", 30)},
    {"gaussian", "{'op': 'gaussian', 'sigma': 2, 'within_mask': true}"},
    {"median", WINDOW("median", 2)},
    {"sobel", "{'op': 'sobel'}"},
    {"erode", WINDOW("erode", 3)},
    {"adaptive", WINDOW("adaptive_threshold", 12)},
    {"pixelate", "{'op': 'pixelate'}"},
    {"crop", "{'op': 'crop', 'x': 0.21, 'width': 0.7, 'height': 0.9}"},
    {"bin", "{'op': 'bin', 'factor': 3}"},
    {"resize", "{'op': 'resize', 'width': 1280, 'height': 720}"},
    {"stats", "{'op': 'stats', 'bins': 64}"},
    {"detector", "{'op': 'resize', 'width': 640, 'height': 640, 'fit': 'contain'}," TO("rgbf32p")},
    {"inspection", TO("gray8") "," WINDOW("median", 1) ",{'op': 'threshold', 'level': 200}," WINDOW(
                       "dilate", 2) ",{'op': 'blobs'}"},
};

static const char *const swept_formats[] = {"gray8", "y12",   "f32",  "c64",     "yuyv",
                                            "nv12",  "rgb24", "bgra", "rgbf32p", "rggb12"};

static bool name_variant(const struct gpu_case *one, size_t variant, char *name, size_t size)
{
    snprintf(name, size, "gpu-%s-%s", one->name, variants[variant].suffix);
    return one->targets[variant] >= 0 && bench_wants(name);
}

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>

struct bench_frames {
    struct image_layout layout;
    struct mapping frames[FRAMES]; /* all alike, so that any result can be checked against any */
};

static void make_frames(struct bench_frames *made, const struct gpu_case *one,
                        const struct engine *gpu)
{
    made->layout = image_layout_strided(
        (struct image_shape){format_find(one->format), one->width, one->height}, 0);
    struct error error;
    for (size_t index = 0; index < FRAMES; index++)
        if (!gpu->allocator->allocate(&made->frames[index], made->layout.size, &error))
            bench_fail("%s", error.message);
    uint64_t random = 1;
    uint8_t *first = made->frames[0].host;
    if (made->layout.shape.format->sample == SAMPLE_F32) {
        random_fill(&random, first, made->layout.size, true);
    } else {
        scene_draw(&made->layout, first, 0);
        for (size_t at = 0; at < made->layout.size; at += made->layout.shape.format->sample)
            first[at] = (uint8_t)(first[at] - first[at] / 16 + random_between(&random, 0, 7));
    }
    for (size_t index = 1; index < FRAMES; index++)
        memcpy(made->frames[index].host, first, made->layout.size);
}

static void release_frames(struct bench_frames *made, const struct engine *gpu)
{
    for (size_t index = 0; index < FRAMES; index++)
        gpu->allocator->release(&made->frames[index]);
}

static double time_rig(struct op_rig *rig, const struct bench_frames *made)
{
    double times[MOST_RUNS];
    size_t runs = 0;
    for (size_t warming = 0; warming < 2 * SLOTS; warming++)
        op_rig_run(rig, made->frames[0].device);
    for (int64_t until_us = clock_us() + ENOUGH_US; runs < MOST_RUNS && clock_us() < until_us;
         runs++) {
        int64_t start_ns = clock_ns();
        op_rig_run(rig, made->frames[runs % FRAMES].device);
        times[runs] = (double)(clock_ns() - start_ns) / 1000;
    }
    return bench_median(times, runs);
}

/* 0 without NPP. The two differ in weights, borders and rounding, so they need only be close. */
static double time_npp(const struct gpu_case *one, const struct bench_frames *made,
                       const struct engine *gpu)
{
    double time_us = 0;
#ifdef WITH_NPP
    struct op_rig ours;
    struct mapping result;
    struct error error;
    if (!op_rig_init(&ours, &cpu_engine, &made->layout, one->ops, 2, false))
        bench_fail("%s cannot be planned", one->name);
    op_rig_run(&ours, made->frames[0].host);
    struct npp_job job = {one->work, one->size, &made->layout,
                          image_layout_strided(ours.plan->output.shape, 0)};
    if (!gpu->allocator->allocate(&result, job.output.size, &error))
        bench_fail("%s", error.message);
    time_us = npp_time(&job, made->frames, FRAMES, result.host);
    double distance = 0;
    double count = 0;
    for (uint32_t y = 0; y < job.output.shape.height; y += 7) {
        for (uint32_t x = 0; x < job.output.shape.width; x += 7) {
            distance += fabsf(image_read_pixel(&job.output, result.host, x, y).channel[0] -
                              op_rig_pixel(&ours, x, y));
            count++;
        }
    }
    if (distance / count > (one->work == NPP_ADAPTIVE ? 16 : 2))
        bench_fail("NPP's %s is %.1f levels from ours on average", one->name, distance / count);
    gpu->allocator->release(&result);
    op_rig_finish(&ours);
#else
    (void)one;
    (void)made;
    (void)gpu;
#endif
    return time_us;
}

static double free_device_mb(void)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    cudaMemGetInfo(&free_bytes, &total_bytes);
    return (double)free_bytes / 1e6;
}

static void report_memory(const char *name, double device_mb, double most_mb)
{
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "case", name);
    cJSON_AddNumberToObject(line, "device_mb", round(device_mb));
    cJSON_AddBoolToObject(line, "met", device_mb <= most_mb);
    bench_report_json(line);
    cJSON_Delete(line);
}

static void run_case(const struct gpu_case *one, const struct engine *gpu)
{
    struct bench_frames made;
    make_frames(&made, one, gpu);
    double peer_us = one->limit_us > 0 ? one->limit_us : time_npp(one, &made, gpu);
    for (size_t variant = 0; variant < VARIANTS; variant++) {
        char name[64];
        struct op_rig rig;
        if (!name_variant(one, variant, name, sizeof name))
            continue;
        if (peer_us == 0) {
            bench_skip(name, "this build has no NPP");
            continue;
        }
        double free_before_mb = free_device_mb();
        if (!op_rig_init(&rig, gpu, &made.layout, one->ops, SLOTS, variant + 1 == VARIANTS))
            bench_fail("%s cannot be planned", name);
        rig.masks = op_masks(variants[variant].coverage);
        double time_us = time_rig(&rig, &made);
        op_rig_check(&rig, one->ops, made.frames[0].host, name);
        double coverage = variants[variant].coverage;
        bench_report((struct outcome){name, time_us, one->limit_us > 0 ? "the limit" : "NPP",
                                      peer_us, one->targets[variant],
                                      link_floor_us(coverage * (double)made.layout.size,
                                                    coverage * (double)rig.plan->output.size)});
        if (one->most_device_mb > 0)
            report_memory(name, free_before_mb - free_device_mb(), one->most_device_mb);
        op_rig_finish(&rig);
    }
    release_frames(&made, gpu);
}

static void sweep_format(const char *format, const struct engine *gpu)
{
    struct bench_frames made;
    make_frames(&made, &(struct gpu_case){NULL, format, HD}, gpu);
    for (size_t index = 0; index < COUNT_OF(swept); index++) {
        char name[64];
        struct op_rig rig;
        snprintf(name, sizeof name, "sweep-%s-%s", format, swept[index].name);
        if (!bench_wants(name) ||
            !op_rig_init(&rig, gpu, &made.layout, swept[index].ops, SLOTS, false))
            continue;
        double time_us = time_rig(&rig, &made);
        double floor_us = link_floor_us((double)made.layout.size, (double)rig.plan->output.size);
        if (!rig.plan->graph || !rig.plan->graph->remembers)
            op_rig_check(&rig, swept[index].ops, made.frames[0].host, name);
        bench_report((struct outcome){name, time_us, "the link", floor_us, 0, floor_us});
        op_rig_finish(&rig);
    }
    release_frames(&made, gpu);
}
#endif

static void run_sweep(const char *format)
{
    const struct engine *gpu = NULL;
    for (size_t index = 0; index < COUNT_OF(swept); index++) {
        char name[64];
        const char *reason = NULL;
        snprintf(name, sizeof name, "sweep-%s-%s", format, swept[index].name);
        if (bench_wants(name) && !(gpu = bench_gpu(&reason)))
            bench_skip(name, reason);
    }
#ifdef WITH_CUDA
    if (gpu)
        sweep_format(format, gpu);
#endif
}

void run_gpu_op_cases(void)
{
    for (const struct gpu_case *one = cases; one < cases + COUNT_OF(cases); one++) {
        const struct engine *gpu = NULL;
        for (size_t variant = 0; variant < VARIANTS; variant++) {
            char name[64];
            const char *reason = NULL;
            if (name_variant(one, variant, name, sizeof name) && !(gpu = bench_gpu(&reason)))
                bench_skip(name, reason);
        }
#ifdef WITH_CUDA
        if (gpu)
            run_case(one, gpu);
#endif
    }
    for (size_t index = 0; index < COUNT_OF(swept_formats); index++)
        run_sweep(swept_formats[index]);
}
