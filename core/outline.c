#include "core/outline.h"

#include <string.h>

enum {
    COLUMN_WORDS = OUTLINE_COLUMN_PIXELS / 64
};

/* One column of one mask row. */
typedef uint64_t column_bits __attribute__((vector_size(32), aligned(8), may_alias));

PORTABLE column_bits *row_columns(const struct bitmask *mask, uint32_t y)
{
    return (column_bits *)bitmask_row(mask, y);
}

PORTABLE size_t column_count(const struct bitmask *mask)
{
    return mask->stride / COLUMN_WORDS;
}

/* At least 1, so that widening a mask to chroma groups keeps it within its outline. */
static uint32_t shift_for(uint32_t height)
{
    uint32_t shift = 1;
    while ((height - 1) >> shift >= OUTLINE_ROWS)
        shift++;
    return shift;
}

void outline_fill(struct outline *outline, uint32_t width, uint32_t height)
{
    outline->shift = shift_for(height);
    for (size_t row = 0; row < OUTLINE_ROWS; row++)
        outline->rows[row] = outline_columns(0, width);
}

VECTORISED void outline_trace(struct outline *outline, const struct bitmask *mask)
{
    *outline = (struct outline){.shift = shift_for(mask->height)};
    size_t columns = column_count(mask);
    for (uint32_t top = 0; top < mask->height; top += 1u << outline->shift) {
        uint32_t last = MIN(top + (1u << outline->shift), mask->height) - 1;
        column_bits any[64];
        memset(any, 0, columns * sizeof *any);
        for (uint32_t y = top; y <= last; y += 2)
            for (size_t column = 0; column < columns; column++)
                any[column] |=
                    row_columns(mask, y)[column] | row_columns(mask, MIN(y + 1, last))[column];
        for (size_t column = 0; column < columns; column++)
            if (any[column][0] | any[column][1] | any[column][2] | any[column][3])
                outline->rows[top >> outline->shift] |= (uint64_t)1 << column;
    }
}

/* The mask's rows for one row of its outline. Going down each column in turn keeps loops tight. */
struct shelf {
    size_t first, end; /* among all the mask's columns of all its rows */
    size_t step;       /* from a row to the next */
};

PORTABLE uint32_t shelf_count(const struct bitmask *mask, const struct outline *outline)
{
    return ((mask->height - 1) >> outline->shift) + 1;
}

PORTABLE struct shelf shelf_at(const struct bitmask *mask, const struct outline *outline,
                               uint32_t row)
{
    size_t step = column_count(mask);
    uint32_t bottom = MIN((row + 1) << outline->shift, mask->height);
    return (struct shelf){((size_t)row << outline->shift) * step, bottom * step, step};
}

/* Declares `at`, for each row of each of these columns. */
#define EACH_IN_SHELF(at, shelf, columns)                                                  \
    for (uint64_t left_ = (columns); left_; left_ &= left_ - 1)                            \
        for (size_t at = (shelf).first + (size_t)__builtin_ctzll(left_); at < (shelf).end; \
             at += (shelf).step)

#ifndef PF
#define PF 0
#endif
/* The hardware cannot foresee such scattered lines. */
PORTABLE void prefetch_shelf(const struct bitmask *mask, const struct outline *outline,
                             uint32_t row, uint64_t columns)
{
    const struct shelf shelf = shelf_at(mask, outline, row);
    EACH_IN_SHELF (at, shelf, (columns | columns >> 1) & 0x5555555555555555)
        __builtin_prefetch(row_columns(mask, 0) + at, 0, PF > 2 ? 2 : 3);
}

VECTORISED double outline_coverage(const struct outline *outline, const struct bitmask *mask)
{
    const column_bits *bits = row_columns(mask, 0);
    uint64_t count = 0;
    for (uint32_t row = 0; row < shelf_count(mask, outline); row++) {
        const struct shelf shelf = shelf_at(mask, outline, row);
        EACH_IN_SHELF (at, shelf, outline->rows[row])
            for (size_t word = 0; word < COLUMN_WORDS; word++)
                count += (uint64_t)__builtin_popcountll(bits[at][word]);
    }
    return (double)count / ((double)mask->width * mask->height);
}

VECTORISED void outline_copy(struct bitmask *mask, struct outline *outline,
                             const struct bitmask *source, const struct outline *source_outline)
{
    column_bits *to = row_columns(mask, 0);
    const column_bits *from = row_columns(source, 0);
    const uint64_t last = (uint64_t)1 << (column_count(mask) - 1);
    uint64_t in_width[COLUMN_WORDS] = {0};
    bits_set(in_width, 0, (mask->width - 1) % OUTLINE_COLUMN_PIXELS + 1);
    const column_bits in_last = *(const column_bits *)in_width;
    for (uint32_t row = 0; row < shelf_count(mask, outline); row++) {
        const struct shelf shelf = shelf_at(mask, outline, row);
        const uint64_t wanted = source_outline->rows[row];
        if (PF && row + 1 < shelf_count(mask, outline)) {
            prefetch_shelf(mask, outline, row + 1,
                           outline->rows[row + 1] | source_outline->rows[row + 1]);
            if (PF > 1)
                prefetch_shelf(source, outline, row + 1, source_outline->rows[row + 1]);
        }
        EACH_IN_SHELF (at, shelf, wanted & ~last)
            to[at] = from[at];
        EACH_IN_SHELF (at, shelf, wanted & last)
            to[at] = from[at] & in_last;
        EACH_IN_SHELF (at, shelf, outline->rows[row] & ~wanted)
            to[at] = (column_bits){0};
    }
    *outline = *source_outline;
}

VECTORISED void outline_clear(struct bitmask *mask, struct outline *outline)
{
    column_bits *bits = row_columns(mask, 0);
    for (uint32_t row = 0; row < shelf_count(mask, outline); row++) {
        const struct shelf shelf = shelf_at(mask, outline, row);
        if (PF && row + 1 < shelf_count(mask, outline))
            prefetch_shelf(mask, outline, row + 1, outline->rows[row + 1]);
        EACH_IN_SHELF (at, shelf, outline->rows[row])
            bits[at] = (column_bits){0};
    }
    *outline = (struct outline){.shift = outline->shift};
}

VECTORISED void outline_widen(struct bitmask *mask, const struct outline *outline,
                              unsigned group_width, unsigned group_height)
{
    const uint64_t even = group_width == 2 ? 0x5555555555555555 : 0;
    column_bits *bits = row_columns(mask, 0);
    for (uint32_t row = 0; group_width * group_height > 1 && row < shelf_count(mask, outline);
         row++) {
        struct shelf groups = shelf_at(mask, outline, row);
        const size_t down = groups.step * (group_height - 1);
        groups.step += down;
        EACH_IN_SHELF (at, groups, outline->rows[row]) {
            size_t lower = at + down < groups.end ? at + down : at;
            column_bits any = bits[at] | bits[lower];
            bits[at] = bits[lower] = any | (any & even) << 1 | (any >> 1 & even);
        }
    }
    if (mask->width % group_width)
        bitmask_trim(mask);
}

VECTORISED uint64_t outline_gather(const struct bitmask *mask, const struct outline *outline,
                                   uint32_t top, uint32_t bottom, uint64_t *any)
{
    uint64_t columns = 0;
    for (uint32_t row = top >> outline->shift; row << outline->shift < bottom; row++)
        columns |= outline->rows[row];
    memset(any, 0, mask->stride * sizeof *any);
    for (uint64_t left = columns; left; left &= left - 1) {
        size_t column = (size_t)__builtin_ctzll(left);
        column_bits bits = {0};
        for (uint32_t y = top; y < bottom; y++)
            bits |= row_columns(mask, y)[column];
        ((column_bits *)any)[column] = bits;
    }
    return columns;
}

void outline_add(struct outline *outline, uint32_t top, uint32_t bottom, uint64_t columns)
{
    for (uint32_t row = top >> outline->shift; row << outline->shift < bottom; row++)
        outline->rows[row] |= columns;
}

VECTORISED void outline_repeat_row(struct traced_mask target, uint32_t top, uint32_t bottom,
                                   uint64_t columns)
{
    for (uint64_t left = columns; left; left &= left - 1) {
        size_t column = (size_t)__builtin_ctzll(left);
        const column_bits bits = row_columns(&target.mask, top)[column];
        for (uint32_t y = top + 1; y < bottom; y++)
            row_columns(&target.mask, y)[column] = bits;
    }
    outline_add(target.outline, top, bottom, columns);
}

VECTORISED void outline_combine(struct traced_mask target, const struct bitmask *other,
                                enum combine combine, const struct outline *set,
                                const struct outline *unset)
{
    column_bits *to = row_columns(&target.mask, 0);
    const column_bits *from = row_columns(other, 0);
    for (uint32_t row = 0; row < shelf_count(other, set); row++) {
        const struct shelf shelf = shelf_at(other, set, row);
        uint64_t *own = &target.outline->rows[row];
        if (combine == COMBINE_OR) {
            EACH_IN_SHELF (at, shelf, set->rows[row])
                to[at] |= from[at];
            *own |= set->rows[row];
        } else if (combine == COMBINE_AND) {
            EACH_IN_SHELF (at, shelf, *own & (unset ? unset->rows[row] : UINT64_MAX))
                to[at] &= from[at];
            *own &= set->rows[row];
        } else {
            EACH_IN_SHELF (at, shelf, *own & set->rows[row])
                to[at] &= ~from[at];
        }
    }
}
