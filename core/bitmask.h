/* One bit a pixel, least significant bit first. Bits past the width are always zero.
 * Masks given to one call have the same size. Nothing here allocates but bitmask_init(). */
#pragma once

#include "core/base.h"
#include "core/error.h"

struct bitmask {
    uint64_t *words;
    uint32_t width;
    uint32_t height;
    uint32_t stride; /* in words */
};

enum combine {
    COMBINE_OR,
    COMBINE_AND,
    COMBINE_SUBTRACT
};

/* A mask over the caller's memory, which may be NULL to ask only for sizes. Rows are a multiple
 * of 32 bytes: a whole vector on the host, and a whole sector on the bus. */
static inline struct bitmask bitmask_view(void *memory, uint32_t width, uint32_t height)
{
    struct bitmask mask = {(uint64_t *)memory, width, height, (width + 255) / 256 * 4};
    return mask;
}

static inline size_t bitmask_bytes(uint32_t width, uint32_t height)
{
    return (size_t)bitmask_view(NULL, width, height).stride * height * sizeof(uint64_t);
}

static inline uint64_t *bitmask_row(const struct bitmask *mask, uint32_t y)
{
    return mask->words + (size_t)y * mask->stride;
}

static inline bool bitmask_get(const struct bitmask *mask, uint32_t x, uint32_t y)
{
    return bitmask_row(mask, y)[x / 64] >> (x % 64) & 1;
}

/* Allocates an empty mask. Finishing a zeroed struct is harmless. */
bool bitmask_init(struct bitmask *mask, uint32_t width, uint32_t height, struct error *error);
void bitmask_finish(struct bitmask *mask);

void bitmask_clear(struct bitmask *mask);
void bitmask_fill(struct bitmask *mask);
void bitmask_copy(struct bitmask *mask, const struct bitmask *source);
void bitmask_invert(struct bitmask *mask);
void bitmask_combine(struct bitmask *mask, const struct bitmask *other, enum combine combine);
uint64_t bitmask_count(const struct bitmask *mask);

/* Zeroes the bits past the width, after a write that did not respect it. */
void bitmask_trim(struct bitmask *mask);

/* A word with the bits from `first` to `last`, inclusive, which lie in one word of a row. */
static inline uint64_t bits_between(uint32_t first, uint32_t last)
{
    return UINT64_MAX << first % 64 & UINT64_MAX >> (63 - last % 64);
}

/* Sets bits [left, right) of a row. */
static inline void bits_set(uint64_t *row, uint32_t left, uint32_t right)
{
    if (left >= right)
        return;
    uint32_t first = left / 64;
    uint32_t last = (right - 1) / 64;
    if (first == last) {
        row[first] |= bits_between(left, right - 1);
        return;
    }
    row[first] |= bits_between(left, 63);
    for (uint32_t word = first + 1; word < last; word++)
        row[word] = UINT64_MAX;
    row[last] |= bits_between(0, right - 1);
}

/* The first bit at or after `from` that differs from `background`, or the width. */
static inline uint32_t bits_next_change(const uint64_t *row, uint32_t width, uint32_t from,
                                        uint64_t background)
{
    while (from < width) {
        uint64_t ahead = (row[from / 64] ^ background) >> from % 64;
        if (ahead)
            return MIN(from + (uint32_t)__builtin_ctzll(ahead), width);
        from = (from / 64 + 1) * 64;
    }
    return width;
}

/* Finds the first run of set bits at or after *right, and returns it as [*left, *right). */
static inline bool bits_next_run(const uint64_t *row, uint32_t width, uint32_t *left,
                                 uint32_t *right)
{
    *left = bits_next_change(row, width, *right, 0);
    *right = bits_next_change(row, width, *left, UINT64_MAX);
    return *left < width;
}
