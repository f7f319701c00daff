/* `grow` and `shrink`: by a square, first along rows and then down columns. */
#include <stdlib.h>
#include <string.h>

#include "capture/mask/step.h"

#define MAX_ROW_WORDS (IMAGE_MAX_SIDE / 64)

static const struct param params[] = {
    {"pixels", PARAM_INTEGER, 0, "How far, in each direction", 0, 1024, .required = true},
    {NULL},
};

struct grow {
    uint32_t pixels;
    struct bitmask to_end; /* see grow_columns() */
    struct bitmask from_start;
};

static void destroy(void *state)
{
    struct grow *grow = state;
    bitmask_finish(&grow->to_end);
    bitmask_finish(&grow->from_start);
    free(grow);
}

static void *create(const struct step_setup *setup, struct error *error)
{
    const struct image_shape *shape = setup->shape;
    struct grow *grow = allocate(1, sizeof *grow, error);
    if (!grow)
        return NULL;
    grow->pixels = (uint32_t) * (const int *)setup->params;
    if (bitmask_init(&grow->to_end, shape->width, shape->height, error) &&
        bitmask_init(&grow->from_start, shape->width, shape->height, error))
        return grow;
    destroy(grow);
    return NULL;
}

/* Spreads each bit by `reach`, 1 to 63, which `doublings` shifts must be able to add up to.
 * The neighbouring words' nearest bits are first moved in to where their spread would end. */
PORTABLE void spread_words(uint64_t *restrict row, const uint64_t *restrict source, size_t words,
                           unsigned reach, unsigned doublings)
{
    for (size_t word = 0; word < words; word++) {
        uint64_t up = source[word] | source[word + 1] << (64 - reach);
        uint64_t down = source[word] | source[word - 1] >> (64 - reach);
        unsigned reached = 0;
        for (unsigned doubling = 0; doubling < doublings; doubling++) {
            unsigned shift = MIN(1u << doubling, reach - reached);
            up |= up << shift;
            down |= down >> shift;
            reached += shift;
        }
        row[word] = up | down;
    }
}

PORTABLE void grow_row(uint64_t *row, const uint64_t *source, size_t words, uint32_t pixels)
{
    uint64_t any = 0;
    for (size_t word = 0; word < words; word++)
        any |= row[word] = source[word];
    while (any && pixels > 0) {
        unsigned reach = MIN(pixels, 63);
        uint64_t padded[MAX_ROW_WORDS + 2];
        padded[0] = 0;
        memcpy(padded + 1, row, words * sizeof *row);
        padded[words + 1] = 0;
        if (reach < 16)
            spread_words(row, padded + 1, words, reach, 4);
        else
            spread_words(row, padded + 1, words, reach, 6);
        pixels -= reach;
    }
}

PORTABLE void join_rows(uint64_t *row, const uint64_t *first, const uint64_t *second, size_t words)
{
    for (size_t word = 0; word < words; word++)
        row[word] = first[word] | second[word];
}

/* The rows are cut into blocks as tall as the window. A window is then the end of one block and
 * the start of the next, so its cost does not depend on its height (van Herk's method). */
VECTORISED static void grow_mask(struct grow *grow, struct bitmask *mask)
{
    size_t words = mask->stride;
    uint32_t reach = grow->pixels;
    uint32_t block = 2 * reach + 1;
    for (uint32_t top = 0; top < mask->height; top += block) {
        uint32_t end = MIN(top + block, mask->height);
        for (uint32_t y = top; y < end; y++) {
            uint64_t *row = bitmask_row(&grow->to_end, y);
            grow_row(row, bitmask_row(mask, y), words, reach);
            join_rows(bitmask_row(&grow->from_start, y), row,
                      y > top ? bitmask_row(&grow->from_start, y - 1) : row, words);
        }
        for (uint32_t y = end - 1; y > top; y--) {
            uint64_t *above = bitmask_row(&grow->to_end, y - 1);
            join_rows(above, above, above + words, words);
        }
    }
    for (uint32_t y = 0; y < mask->height; y++) {
        uint32_t last = MIN(y + reach, mask->height - 1);
        const uint64_t *lower = bitmask_row(&grow->from_start, last);
        const uint64_t *upper = y >= reach ? bitmask_row(&grow->to_end, y - reach) : lower;
        if (y >= reach && last < y + reach && last / block == (y - reach) / block)
            lower = upper;
        join_rows(bitmask_row(mask, y), upper, lower, words);
    }
    bitmask_trim(mask);
}

static void run_grow(void *state, const struct mask_input *input, struct bitmask *mask)
{
    (void)input;
    grow_mask(state, mask);
}

static void run_shrink(void *state, const struct mask_input *input, struct bitmask *mask)
{
    (void)input;
    bitmask_invert(mask);
    grow_mask(state, mask);
    bitmask_invert(mask);
}

const struct step_class grow_step = {
    {"grow", "Sets every pixel within a square of one that is set.", params, sizeof(int)},
    .create = create,
    .destroy = destroy,
    .run = run_grow,
    .masks = 2,
};

const struct step_class shrink_step = {
    {"shrink",
     "Unsets every pixel within a square of one that is unset. The frame's edge takes "
     "nothing away.",
     params, sizeof(int)},
    .create = create,
    .destroy = destroy,
    .run = run_shrink,
    .masks = 2,
};
