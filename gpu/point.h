/* A point pass: each output sample depends on the input sample in the same place alone.
 * This is the form that the planner gives it and that both engines run. Plain values. */
#pragma once

#include "core/image.h"
#include "gpu/ops/fill.h"
#include "gpu/ops/linear.h"
#include "gpu/ops/threshold.h"
#include "gpu/ops/user.h"

#define MAX_OPS 16
#define MAX_STRIPS 4

/* Each has a NAME_apply(value, a, b, c, d) in its header, and a NAME_op in its .c file. */
#define POINT_OPS(X) X(linear) X(threshold) X(fill) USER_OPS(X)

#define POINT_CODE(name) POINT_##name,
enum point_code {
    POINT_OPS(POINT_CODE)
};

enum outside {
    OUTSIDE_CLEAR,
    OUTSIDE_KEEP,
    OUTSIDE_HOLD
};

/* An op, with its arguments for each channel. */
struct point_step {
    enum point_code code;
    struct color a, b, c, d;
};

/* A band is the pixel rows that share one mask row: two for 4:2:0, else one.
 * A strip is one row of one plane in every band. */
struct strip {
    uint32_t plane;
    uint32_t first_row; /* in the plane; band n has row first_row + n * row_step */
    uint32_t row_step;
    uint32_t bands; /* one fewer for the second luma row at an odd height */
    struct plane_format unit;
};

struct point_pass {
    enum sample_type sample;
    float full_scale;
    enum outside outside;
    bool reads_input; /* false when the ops ignore it and nothing is kept */
    struct color black;
    uint32_t band_height;
    uint32_t bands;
    uint32_t strip_count;
    struct strip strips[MAX_STRIPS];
    uint32_t step_count;
    struct point_step steps[MAX_OPS];
};
