/* The CPU engine's inner loops, over a span of one row. Each is small, so that it vectorises. */
#pragma once

#include "gpu/point.h"

/* A whole number of any plane's units, and at least a mask word's samples. */
#define SPAN_SAMPLES 384

/* A step with its arguments repeated for each sample of a span. */
struct span_step {
    _Alignas(64) float a[SPAN_SAMPLES];
    float b[SPAN_SAMPLES];
    float c[SPAN_SAMPLES];
    float d[SPAN_SAMPLES];
};

void span_step_init(struct span_step *spread, const struct point_step *step,
                    const struct plane_format *unit);

/* Runs the pass's steps over `count` samples that start on a unit. `input` is NULL if the pass
 * does not read it. */
void span_run(const struct point_pass *pass, const struct span_step *steps, const uint8_t *input,
              uint8_t *output, size_t count);
