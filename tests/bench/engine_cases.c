/* Frames with a new mask each, from host memory to host memory, beside copying everything. */
#include <stdio.h>

#include "tests/bench/contender.h"

struct engine_case {
    const char *name;
    struct workload_spec spec;
    double latency_target;
    double rate_target;
    bool against_no_prefetch;
};

static const struct engine_case cases[] = {
    {"masked-100", {"f32", 1920, 1080, .coverage = 1}, 1.5, 1.35},
    {"masked-50", {"f32", 1920, 1080, .coverage = 0.5}, 2.7, 2.4},
    {"masked-10", {"f32", 1920, 1080, .coverage = 0.1}, 9, 9.5},
    {"masked-1", {"f32", 1920, 1080, .coverage = 0.01}, 18, 28},
    {"yuyv-100", {"yuyv", 1920, 1080, .coverage = 1}},
    {"yuyv-75", {"yuyv", 1920, 1080, .coverage = 0.75}},
    {"yuyv-50", {"yuyv", 1920, 1080, .coverage = 0.5}},
    {"yuyv-25", {"yuyv", 1920, 1080, .coverage = 0.25}},
    {"yuyv-10", {"yuyv", 1920, 1080, .coverage = 0.1}},
    {"yuyv-1", {"yuyv", 1920, 1080, .coverage = 0.01}},
    {"yuyv-odd-stride-50", {"yuyv", 1920, 1080, 3842, .coverage = 0.5}},
    {"yuyv-480p-10", {"yuyv", 640, 480, .coverage = 0.1}},
    {"yuyv-4k-10", {"yuyv", 3840, 2160, .coverage = 0.1}},
    {"scattered-50", {"f32", 1920, 1080, .coverage = 0.5, .is_scattered = true}},
    {"scattered-1", {"f32", 1920, 1080, .coverage = 0.01, .is_scattered = true}},
    {"prefetch-100", {"f32", 1920, 1080, .coverage = 1}, .against_no_prefetch = true},
    {"prefetch-10", {"f32", 1920, 1080, .coverage = 0.1}, .against_no_prefetch = true},
};

#ifdef WITH_CUDA
static void run_case(const struct engine_case *one, const char *rate_name, const struct engine *gpu)
{
    struct workload workload;
    workload_init(&workload, &one->spec, gpu->allocator);
    struct contender *pair[] = {
        engine_contender(&workload, gpu, true),
        one->against_no_prefetch ? engine_contender(&workload, gpu, false)
                                 : copy_contender(&workload),
    };
    struct timing times[COUNT_OF(pair)];
    contenders_time(pair, COUNT_OF(pair), times);

    double pixels = (double)one->spec.width * one->spec.height;
    double masked = workload.coverage * workload.layout.plane[0].row_bytes * one->spec.height;
    double floor_us = link_floor_us(masked + workload.coverage * pixels / 8, masked);
    bench_report((struct outcome){one->name, times[0].latency_us, pair[1]->name,
                                  times[1].latency_us, one->latency_target, floor_us});
    bench_report((struct outcome){rate_name, times[0].period_us, pair[1]->name, times[1].period_us,
                                  one->rate_target, floor_us});
    for (size_t index = 0; index < COUNT_OF(pair); index++)
        pair[index]->destroy(pair[index]);
    workload_finish(&workload);
}
#endif

void run_engine_cases(void)
{
    for (const struct engine_case *one = cases; one < cases + COUNT_OF(cases); one++) {
        char rate_name[64];
        snprintf(rate_name, sizeof rate_name, "%s-rate", one->name);
        if (!bench_wants(one->name) && !bench_wants(rate_name))
            continue;
        const char *reason = NULL;
        const struct engine *gpu = bench_gpu(&reason);
        if (!gpu) {
            bench_skip(one->name, reason);
            bench_skip(rate_name, reason);
            continue;
        }
#ifdef WITH_CUDA
        run_case(one, rate_name, gpu);
#endif
    }
}
