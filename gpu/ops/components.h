/* Connected pixels in a bitmask, found by joining its runs. Nothing here allocates. */
#pragma once

#include "core/bitmask.h"

#define NO_RUN UINT32_MAX

struct run {
    uint16_t y, left, right;
    bool closes_hole; /* the hole lies to the right of the run's end, and ends in this row */
    uint32_t parent;  /* an earlier run of its component, or itself; afterwards, the first */
    uint32_t next;    /* afterwards: the component's next run, in raster order */
};

/* The most that a mask of this size can have. */
static inline size_t most_runs(uint32_t width, uint32_t height)
{
    return divide_up(width, 2) * height;
}

/* Returns the number of runs. A component's first run has its first pixel. */
uint32_t components_find(const struct bitmask *mask, bool joins_corners, struct run *runs);

/* Walks round a component, or round one of its holes, with the component on the right hand. */
struct tracer {
    const struct bitmask *mask;
    bool joins_corners;
    int x, y;
    int side; /* of that pixel, which faces an unset one: 0 top, 1 right, 2 bottom, 3 left */
    int first_x, first_y, first_side;
    bool has_begun;
};

struct tracer tracer_outside(const struct bitmask *mask, bool joins_corners,
                             const struct run *first);
struct tracer tracer_of_hole(const struct bitmask *mask, bool joins_corners, const struct run *run);

/* Moves to the border's next pixel, which touches the last; false once it is round. */
bool tracer_next(struct tracer *tracer);
