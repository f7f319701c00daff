/* One of an outline's columns in one row of a mask, as a vector. For the host. */
#pragma once

#include "core/outline.h"

#define COLUMN_WORDS (OUTLINE_COLUMN_PIXELS / 64)

typedef uint64_t column_bits __attribute__((vector_size(8 * COLUMN_WORDS), aligned(8), may_alias));

PORTABLE column_bits *row_columns(const struct bitmask *mask, uint32_t y)
{
    return (column_bits *)bitmask_row(mask, y);
}

/* The bits of a mask's last column that lie within its width. */
PORTABLE void find_in_width(column_bits *in_width, const struct bitmask *mask)
{
    uint64_t words[COLUMN_WORDS] = {0};
    bits_set(words, 0, (mask->width - 1) % OUTLINE_COLUMN_PIXELS + 1);
    *in_width = *(const column_bits *)words;
}
