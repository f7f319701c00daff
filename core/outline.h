/* Where a mask has any bit set, coarsely. It is small enough to travel with a commit or a kernel's
 * launch, so that the empty parts of a mask never cross between cores, or the bus. A plain value.
 */
#pragma once

#include "core/bitmask.h"

/* A column is 32 bytes of a mask row, which is the least that the bus carries. */
#define OUTLINE_COLUMN_PIXELS 256
#define OUTLINE_ROWS 64

struct outline {
    uint32_t shift;              /* mask row y is in rows[y >> shift] */
    uint64_t rows[OUTLINE_ROWS]; /* a bit a column */
};

/* A mask, with an outline that has all of its bits and may have more. Whoever draws keeps it so. */
struct traced_mask {
    struct bitmask mask;
    struct outline *outline;
};

PORTABLE uint64_t outline_row(const struct outline *outline, uint32_t y)
{
    return outline->rows[y >> outline->shift];
}

/* The columns of pixels [left, right), which are not none. */
static inline uint64_t outline_columns(uint32_t left, uint32_t right)
{
    return bits_between(left / OUTLINE_COLUMN_PIXELS, (right - 1) / OUTLINE_COLUMN_PIXELS);
}

void outline_trace(struct outline *outline, const struct bitmask *mask);

/* The outline of a mask about which nothing is known. */
void outline_fill(struct outline *outline, uint32_t width, uint32_t height);

/* These cost the outlines' area, and not the frame's. */

/* The fraction of the mask that is set. */
double outline_coverage(const struct outline *outline, const struct bitmask *mask);

/* Replaces a mask and its outline with what `source`, which need not be trimmed, has within its. */
void outline_copy(struct bitmask *mask, struct outline *outline, const struct bitmask *source,
                  const struct outline *source_outline);

/* Empties both. */
void outline_clear(struct bitmask *mask, struct outline *outline);

/* Sets every group of pixels that has one set. Groups are 1 or 2 pixels each way. */
void outline_widen(struct bitmask *mask, const struct outline *outline, unsigned group_width,
                   unsigned group_height);

/* Overwrites `any`, a row of the mask's width, with the union of rows [top, bottom).
 * Returns the columns in which it may have bits. */
uint64_t outline_gather(const struct bitmask *mask, const struct outline *outline, uint32_t top,
                        uint32_t bottom, uint64_t *any);

/* Adds these columns of rows [top, bottom). */
void outline_add(struct outline *outline, uint32_t top, uint32_t bottom, uint64_t columns);

/* Copies these columns of row `top` down to the rows before `bottom`, and adds them all. */
void outline_repeat_row(struct traced_mask target, uint32_t top, uint32_t bottom, uint64_t columns);

/* bitmask_combine(). `set` is the other's outline, and `unset`, if not NULL, that of its inverse.
 */
void outline_combine(struct traced_mask target, const struct bitmask *other, enum combine combine,
                     const struct outline *set, const struct outline *unset);
