#include "gpu/ops/components.h"

static uint32_t find_root(struct run *runs, uint32_t index)
{
    while (runs[index].parent != index) {
        runs[index].parent = runs[runs[index].parent].parent;
        index = runs[index].parent;
    }
    return index;
}

/* Joining two runs that are joined already closes a ring, and each hole is closed just once. */
static void join_above(struct run *runs, uint32_t index, uint32_t first, uint32_t end, int corner)
{
    for (uint32_t above = first; above < end && runs[above].left < runs[index].right + corner;
         above++) {
        uint32_t roots[] = {find_root(runs, above), find_root(runs, index)};
        if (roots[0] == roots[1])
            runs[above - 1].closes_hole = true;
        runs[MAX(roots[0], roots[1])].parent = MIN(roots[0], roots[1]);
    }
}

uint32_t components_find(const struct bitmask *mask, bool joins_corners, struct run *runs)
{
    uint32_t count = 0;
    uint32_t above = 0;
    for (uint32_t y = 0; y < mask->height; y++) {
        uint32_t row_start = count;
        uint32_t left = 0;
        uint32_t right = 0;
        for (; bits_next_run(bitmask_row(mask, y), mask->width, &left, &right); count++) {
            runs[count] = (struct run){y, left, right, .parent = count, .next = NO_RUN};
            while (above < row_start && (uint32_t)runs[above].right + joins_corners <= left)
                above++;
            join_above(runs, count, above, row_start, joins_corners);
        }
        above = row_start;
    }
    for (uint32_t index = 0; index < count; index++)
        runs[index].parent = runs[runs[index].parent].parent;
    for (uint32_t index = count; index-- > 0;) {
        struct run *first = &runs[runs[index].parent];
        if (first != &runs[index]) {
            runs[index].next = first->next;
            first->next = index;
        }
    }
    return count;
}

struct tracer tracer_outside(const struct bitmask *mask, bool joins_corners,
                             const struct run *first)
{
    return (struct tracer){mask, joins_corners, first->left, first->y, 3, first->left, first->y, 3};
}

struct tracer tracer_of_hole(const struct bitmask *mask, bool joins_corners, const struct run *run)
{
    return (struct tracer){mask, joins_corners,  run->right - 1, run->y,
                           1,    run->right - 1, run->y,         1};
}

static bool is_set(const struct bitmask *mask, int x, int y)
{
    return (uint32_t)x < mask->width && (uint32_t)y < mask->height && bitmask_get(mask, x, y);
}

/* Follows the crack between set and unset pixels by one edge. Returns whether the pixel changed. */
static bool follow_edge(struct tracer *tracer)
{
    static const int outward[4][2] = {{0, -1}, {1, 0}, {0, 1}, {-1, 0}};
    const int *forward = outward[(tracer->side + 1) % 4];
    int ahead[] = {tracer->x + forward[0], tracer->y + forward[1]};
    int corner[] = {ahead[0] + outward[tracer->side][0], ahead[1] + outward[tracer->side][1]};
    bool goes_on = is_set(tracer->mask, ahead[0], ahead[1]);
    bool turns_out =
        (goes_on || tracer->joins_corners) && is_set(tracer->mask, corner[0], corner[1]);
    if (!goes_on && !turns_out) {
        tracer->side = (tracer->side + 1) % 4;
        return false;
    }
    tracer->x = turns_out ? corner[0] : ahead[0];
    tracer->y = turns_out ? corner[1] : ahead[1];
    tracer->side = (tracer->side + (turns_out ? 3 : 0)) % 4;
    return true;
}

static bool is_at_start(const struct tracer *tracer)
{
    return tracer->x == tracer->first_x && tracer->y == tracer->first_y &&
           tracer->side == tracer->first_side;
}

bool tracer_next(struct tracer *tracer)
{
    if (!tracer->has_begun) {
        tracer->has_begun = true;
        return true;
    }
    while (!follow_edge(tracer))
        if (is_at_start(tracer))
            return false;
    if (tracer->x != tracer->first_x || tracer->y != tracer->first_y)
        return true;
    /* A thin part passes through the first pixel more than once. This is the last time if the walk
     * comes round to the first edge before it leaves again. */
    struct tracer scout = *tracer;
    while (!is_at_start(&scout))
        if (follow_edge(&scout))
            return true;
    return false;
}
