/* Frames and masks for the masked cases, in the engine's memory. The op is x * 0.5 + 1. */
#pragma once

#include "tests/bench/bench.h"

/* More than the processor's and the GPU's caches hold. */
#define WORKLOAD_FRAMES 8
#define WORKLOAD_MASKS 32

#define WORKLOAD_OPS "[{\"op\": \"linear\", \"gain\": 0.5, \"offset\": 1}]"

struct workload_spec {
    const char *format; /* of one plane */
    uint32_t width;
    uint32_t height;
    uint32_t stride; /* 0 for packed rows */
    double coverage;
    bool is_scattered; /* single pixels at random, instead of discs that drift 4 pixels a frame */
};

struct workload {
    const struct allocator *allocator;
    struct image_layout layout;
    struct plan plan;
    double coverage; /* the mean over the masks */
    struct mapping frames[WORKLOAD_FRAMES];
    struct mapping bit_masks[WORKLOAD_MASKS];
    struct outline outlines[WORKLOAD_MASKS];
    struct mapping byte_masks[WORKLOAD_MASKS]; /* the same, for the peer */
};

void workload_init(struct workload *workload, const struct workload_spec *spec,
                   const struct allocator *allocator);
void workload_finish(struct workload *workload);

/* The inputs of step `step`. The masks drift one way and then back, so they never jump. */
size_t workload_frame(size_t step);
size_t workload_mask(size_t step);

/* Ends the run unless the output is right, by plain arithmetic. */
void workload_check(const struct workload *workload, size_t step, const uint8_t *output,
                    size_t stride, const char *who);
