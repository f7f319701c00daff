#include "tests/bench/contender.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "ipc/ring.h"

enum {
    ROUNDS = 9,
    STEPS = 124,
    CHECKED_STEPS = 3,
    SLOTS = 8,
    MOST_CONTENDERS = 2
};

double contender_latency(struct contender *contender, size_t steps, int pause_us)
{
    double times[MOST_STEPS];
    for (size_t index = 0; index < steps; index++) {
        if (pause_us > 0)
            usleep((useconds_t)pause_us);
        size_t step = contender->next_step++;
        int64_t start_ns = clock_ns();
        contender->begin(contender, step);
        contender->end(contender, step);
        times[index] = (double)(clock_ns() - start_ns) / 1000;
    }
    return bench_median(times, steps);
}

static double time_period(struct contender *contender, size_t steps, size_t checked)
{
    size_t first = contender->next_step;
    size_t end = first + steps;
    int64_t start_ns = clock_ns();
    for (size_t step = first; step < end; step++) {
        while (contender->next_step < MIN(step + CONTENDER_STREAMS, end))
            contender->begin(contender, contender->next_step++);
        const uint8_t *output = contender->end(contender, step);
        if (step + checked >= end)
            workload_check(contender->workload, step, output, contender->output_stride,
                           contender->name);
    }
    return (double)(clock_ns() - start_ns) / 1000 / (double)steps;
}

void contenders_time(struct contender *const *contenders, size_t count, struct timing *timings)
{
    double latencies[MOST_CONTENDERS][ROUNDS];
    double periods[MOST_CONTENDERS][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t index = 0; index < count; index++) {
            latencies[index][round] = contender_latency(contenders[index], STEPS, 0);
            periods[index][round] = time_period(contenders[index], (size_t)2 * STEPS, 0);
        }
    }
    for (size_t index = 0; index < count; index++) {
        time_period(contenders[index], STEPS, CHECKED_STEPS);
        timings[index].latency_us = bench_median(latencies[index], ROUNDS);
        timings[index].period_us = bench_median(periods[index], ROUNDS);
    }
}

struct engine_run {
    struct contender contender;
    const struct engine *engine;
    struct ring *ring;
    void *queue;
    void *program;
    struct slot_view slots[CONTENDER_STREAMS];
};

static void engine_begin(struct contender *contender, size_t step)
{
    struct engine_run *run = (struct engine_run *)contender;
    unsigned stream = step % CONTENDER_STREAMS;
    struct slot_view *slot = &run->slots[stream];
    ring_claim(run->ring, true, slot);
    struct job job = {
        .input = contender->workload->frames[workload_frame(step)].device,
        .mask = contender->workload->bit_masks[workload_mask(step)].device,
        .outline = &contender->workload->outlines[workload_mask(step)],
        .output = slot->device_pixels,
        .slot = slot->index,
    };
    struct error error;
    if (!run->engine->point->submit(run->queue, stream, run->program, &job, &error))
        bench_fail("%s", error.message);
}

static const uint8_t *engine_end(struct contender *contender, size_t step)
{
    struct engine_run *run = (struct engine_run *)contender;
    unsigned stream = step % CONTENDER_STREAMS;
    struct bus_bytes bytes;
    struct error error;
    if (!run->engine->wait(run->queue, stream, &bytes, &error))
        bench_fail("%s", error.message);
    ring_publish(run->ring, &run->slots[stream], &contender->workload->plan.output.shape, false);
    return run->slots[stream].pixels;
}

static void engine_destroy(struct contender *contender)
{
    struct engine_run *run = (struct engine_run *)contender;
    run->engine->point->destroy(run->program);
    run->engine->queue_destroy(run->queue);
    ring_destroy(run->ring);
    free(run);
}

struct contender *engine_contender(const struct workload *workload, const struct engine *engine,
                                   bool prefetch)
{
    struct error error;
    struct program_options options = {.slots = SLOTS, .without_prefetch = !prefetch};
    struct engine_run *run = allocate(1, sizeof *run, &error);
    if (!run ||
        !(run->ring =
              ring_create(&(struct ring_shape){workload->plan.output, SLOTS, MASK_RESULTS_BYTES},
                          engine->allocator, &error)) ||
        !(run->queue = engine->queue_create(CONTENDER_STREAMS, &error)) ||
        !(run->program = engine->point->create(&workload->plan, options, &error)))
        bench_fail("%s", error.message);
    run->engine = engine;
    run->contender = (struct contender){
        .name = prefetch ? "frisket" : "frisket without prefetch",
        .workload = workload,
        .begin = engine_begin,
        .end = engine_end,
        .destroy = engine_destroy,
        .output_stride = workload->plan.output.plane[0].stride,
    };
    return &run->contender;
}
