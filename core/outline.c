#include "core/outline.h"

#include <string.h>

#include "core/column.h"

#define ROWS_AHEAD 12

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

VECTORISED double outline_coverage(const struct outline *outline, const struct bitmask *mask)
{
    uint64_t count = 0;
    for (uint32_t y = 0; y < mask->height; y++) {
        for (uint64_t left = outline_row(outline, y); left; left &= left - 1) {
            const uint64_t *words =
                bitmask_row(mask, y) + (size_t)__builtin_ctzll(left) * COLUMN_WORDS;
            for (size_t word = 0; word < COLUMN_WORDS; word++)
                count += (uint64_t)__builtin_popcountll(words[word]);
        }
    }
    return (double)count / ((double)mask->width * mask->height);
}

PORTABLE uint32_t row_ahead(const struct bitmask *mask, uint32_t y)
{
    return MIN(y + ROWS_AHEAD, mask->height - 1);
}

/* The hardware cannot foresee such scattered lines. */
PORTABLE void prefetch_columns(const struct bitmask *mask, uint32_t y, uint64_t columns)
{
    for (uint64_t left = columns; left; left &= left - 1)
        __builtin_prefetch(row_columns(mask, y) + __builtin_ctzll(left));
}

VECTORISED void outline_copy(struct bitmask *mask, struct outline *outline,
                             const struct bitmask *source, const struct outline *source_outline)
{
    size_t last = column_count(mask) - 1;
    column_bits in_width;
    find_in_width(&in_width, mask);
    for (uint32_t y = 0; y < mask->height; y++) {
        uint64_t wanted = outline_row(source_outline, y);
        uint32_t ahead = row_ahead(mask, y);
        prefetch_columns(source, ahead, outline_row(source_outline, ahead));
        prefetch_columns(mask, ahead,
                         outline_row(source_outline, ahead) | outline_row(outline, ahead));
        for (uint64_t left = wanted | outline_row(outline, y); left; left &= left - 1) {
            size_t column = (size_t)__builtin_ctzll(left);
            column_bits bits = {0};
            if (wanted >> column & 1)
                bits = row_columns(source, y)[column];
            if (column == last)
                bits &= in_width;
            row_columns(mask, y)[column] = bits;
        }
    }
    *outline = *source_outline;
}

VECTORISED void outline_clear(struct bitmask *mask, struct outline *outline)
{
    const struct bitmask view = *mask;
    for (uint32_t y = 0; y < view.height; y++) {
        prefetch_columns(&view, row_ahead(&view, y), outline_row(outline, row_ahead(&view, y)));
        for (uint64_t left = outline_row(outline, y); left; left &= left - 1)
            row_columns(&view, y)[__builtin_ctzll(left)] = (column_bits){0};
    }
    *outline = (struct outline){.shift = outline->shift};
}

VECTORISED void outline_widen(struct bitmask *mask, const struct outline *outline,
                              unsigned group_width, unsigned group_height)
{
    const uint64_t even = group_width == 2 ? 0x5555555555555555 : 0;
    const struct bitmask view = *mask;
    for (uint32_t y = 0; group_width * group_height > 1 && y < view.height; y += group_height) {
        column_bits *upper = row_columns(&view, y);
        column_bits *lower = row_columns(&view, MIN(y + group_height, view.height) - 1);
        for (uint64_t left = outline_row(outline, y); left; left &= left - 1) {
            size_t column = (size_t)__builtin_ctzll(left);
            column_bits bits = upper[column] | lower[column];
            upper[column] = lower[column] = bits | (bits & even) << 1 | (bits >> 1 & even);
        }
    }
    if (view.width % group_width)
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
    const struct bitmask *mask = &target.mask;
    size_t columns = column_count(mask);
    uint64_t flip = combine == COMBINE_SUBTRACT ? UINT64_MAX : 0;
    for (uint32_t top = 0; top < mask->height; top += 1u << set->shift) {
        uint64_t *own = &target.outline->rows[top >> set->shift];
        uint64_t changed = outline_row(set, top);
        if (combine == COMBINE_OR) {
            *own |= changed;
        } else if (combine == COMBINE_SUBTRACT) {
            changed &= *own;
        } else {
            changed = *own & (unset ? outline_row(unset, top) : UINT64_MAX);
            *own &= outline_row(set, top);
        }
        size_t end = MIN(1u << set->shift, mask->height - top) * columns;
        column_bits *to = row_columns(mask, top);
        const column_bits *from = row_columns(other, top);
        for (; changed; changed &= changed - 1) {
            size_t first = (size_t)__builtin_ctzll(changed);
            for (size_t at = first; combine == COMBINE_OR && at < end; at += columns)
                to[at] |= from[at];
            for (size_t at = first; combine != COMBINE_OR && at < end; at += columns)
                to[at] &= from[at] ^ flip;
        }
    }
}
