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

/* Sets bits [left, right) of a row. */
void bits_set(uint64_t *row, uint32_t left, uint32_t right);

/* Finds the first run of set bits at or after *right, and returns it as [*left, *right). */
bool bits_next_run(const uint64_t *row, uint32_t width, uint32_t *left, uint32_t *right);
