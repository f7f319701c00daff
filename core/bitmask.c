#include "core/bitmask.h"

#include <stdlib.h>
#include <string.h>

static size_t word_count(const struct bitmask *mask)
{
    return (size_t)mask->stride * mask->height;
}

bool bitmask_init(struct bitmask *mask, uint32_t width, uint32_t height, struct error *error)
{
    size_t bytes = round_up(bitmask_bytes(width, height), 64);
    *mask = bitmask_view(aligned_alloc(64, bytes), width, height);
    if (!mask->words)
        return fail(error, ENOMEM, "out of memory: a mask needs %zu bytes", bytes);
    bitmask_clear(mask);
    return true;
}

void bitmask_finish(struct bitmask *mask)
{
    free(mask->words);
    mask->words = NULL;
}

void bitmask_clear(struct bitmask *mask)
{
    memset(mask->words, 0, word_count(mask) * sizeof(uint64_t));
}

void bitmask_fill(struct bitmask *mask)
{
    memset(mask->words, 0xff, word_count(mask) * sizeof(uint64_t));
    bitmask_trim(mask);
}

void bitmask_copy(struct bitmask *mask, const struct bitmask *source)
{
    memcpy(mask->words, source->words, word_count(mask) * sizeof(uint64_t));
}

void bitmask_trim(struct bitmask *mask)
{
    uint32_t whole = mask->width / 64;
    uint64_t kept = ((uint64_t)1 << mask->width % 64) - 1;
    for (uint32_t word = whole; word < mask->stride; word++, kept = 0)
        for (uint32_t y = 0; y < mask->height; y++)
            bitmask_row(mask, y)[word] &= kept;
}

VECTORISED void bitmask_invert(struct bitmask *mask)
{
    uint64_t *words = mask->words;
    size_t count = word_count(mask);
    for (size_t index = 0; index < count; index++)
        words[index] = ~words[index];
    bitmask_trim(mask);
}

VECTORISED void bitmask_combine(struct bitmask *mask, const struct bitmask *other,
                                enum combine combine)
{
    uint64_t *restrict words = mask->words;
    const uint64_t *restrict others = other->words;
    size_t count = word_count(mask);
    if (combine == COMBINE_OR) {
        for (size_t index = 0; index < count; index++)
            words[index] |= others[index];
        return;
    }
    uint64_t flip = combine == COMBINE_SUBTRACT ? UINT64_MAX : 0;
    for (size_t index = 0; index < count; index++)
        words[index] &= others[index] ^ flip;
}

VECTORISED uint64_t bitmask_count(const struct bitmask *mask)
{
    const uint64_t *end = mask->words + word_count(mask);
    uint64_t count = 0;
    for (const uint64_t *four = mask->words; four < end; four += 4)
        count += __builtin_popcountll(four[0]) + __builtin_popcountll(four[1]) +
                 __builtin_popcountll(four[2]) + __builtin_popcountll(four[3]);
    return count;
}
