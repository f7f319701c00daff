/* Anything that turns a workload's steps into outputs in host memory, and how it is timed. */
#pragma once

#include "tests/bench/workload.h"

#define CONTENDER_STREAMS 4
#define MOST_STEPS 1000

struct contender {
    const char *name;
    const struct workload *workload;
    size_t next_step;

    /* Steps are begun in order and ended in order, with at most CONTENDER_STREAMS between.
     * end() returns once the output is in host memory. */
    void (*begin)(struct contender *contender, size_t step);
    const uint8_t *(*end)(struct contender *contender, size_t step);
    void (*destroy)(struct contender *contender);
    size_t output_stride;
};

struct timing {
    double latency_us; /* one frame at a time */
    double period_us;  /* with every stream busy */
};

/* The median over `steps` frames, one at a time, each after a pause. */
double contender_latency(struct contender *contender, size_t steps, int pause_us);

/* Times them in turns, so that each meets the same conditions, and checks their outputs. */
void contenders_time(struct contender *const *contenders, size_t count, struct timing *timings);

/* Frisket's engine, into a shared ring, as the daemon drives it. */
struct contender *engine_contender(const struct workload *workload, const struct engine *engine,
                                   bool prefetch);

/* The peer: uploads the frame and a byte mask from pinned memory, runs a kernel, and downloads. */
struct contender *copy_contender(const struct workload *workload);

/* The least time in which the link could carry these bytes, from its measured rates. */
double link_floor_us(double bytes_read, double bytes_written);
