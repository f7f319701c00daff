/* `grow` and `shrink`: by a square, first down columns and then along rows. */
#include <stdlib.h>
#include <string.h>

#include "capture/mask/step.h"

#define STRIP_WORDS 4 /* every stride is a multiple of this */

static const struct param params[] = {
    {"pixels", PARAM_INTEGER, 0, "How far, in each direction", 0, 1024, .required = true},
    {NULL},
};

struct grow {
    uint32_t pixels;

    /* The mask grown down its columns. A strip of zeros comes before and after every row. */
    struct bitmask tall;
};

static void destroy(void *state)
{
    bitmask_finish(&((struct grow *)state)->tall);
    free(state);
}

static void *create(const struct step_setup *setup, struct error *error)
{
    const struct image_shape *shape = setup->shape;
    struct grow *grow = allocate(1, sizeof *grow, error);
    if (!grow)
        return NULL;
    grow->pixels = (uint32_t) * (const int *)setup->params;
    if (bitmask_init(&grow->tall, shape->width + 64 * STRIP_WORDS, shape->height + 1, error))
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

/* Uses up `source`. */
PORTABLE void grow_row(uint64_t *row, uint64_t *source, size_t words, uint32_t pixels)
{
    for (; pixels > 63; pixels -= 63) {
        spread_words(row, source, words, 63, 6);
        memcpy(source, row, words * sizeof *row);
    }
    if (pixels < 4)
        spread_words(row, source, words, pixels, 2);
    else if (pixels < 16)
        spread_words(row, source, words, pixels, 4);
    else
        spread_words(row, source, words, pixels, 6);
}

typedef uint64_t strip __attribute__((vector_size(8 * STRIP_WORDS), aligned(8), may_alias));

/* The windows of a block of 2 * reach + 1 rows all hold one row. Each is a part from that row
 * upward and a part downward, so its cost does not depend on its height (van Herk's method). */
PORTABLE void grow_columns(struct bitmask tall, struct bitmask mask, uint32_t reach, uint32_t top,
                           size_t word)
{
    uint32_t end = top + 2 * reach + 1;
    strip upward = {0};
    for (uint32_t y = MIN(end, mask.height + reach); y-- > top;) {
        if (y >= reach)
            upward |= *(strip *)(bitmask_row(&mask, y - reach) + word);
        if (y < mask.height)
            *(strip *)(bitmask_row(&tall, y) + word) = upward;
    }
    strip downward = {0};
    for (uint32_t y = top + 1; y < MIN(end, mask.height); y++) {
        if (y + reach < mask.height)
            downward |= *(strip *)(bitmask_row(&mask, y + reach) + word);
        *(strip *)(bitmask_row(&tall, y) + word) |= downward;
    }
}

VECTORISED static void grow_mask(const struct grow *grow, struct bitmask *result)
{
    /* Copies, which the compiler knows that no store changes. */
    struct bitmask mask = *result;
    struct bitmask tall = grow->tall;
    uint32_t reach = grow->pixels;
    if (reach == 0)
        return;
    tall.words += STRIP_WORDS;
    for (uint32_t top = 0; top < mask.height; top += 2 * reach + 1)
        for (size_t word = 0; word < mask.stride; word += STRIP_WORDS)
            grow_columns(tall, mask, reach, top, word);
    for (uint32_t y = 0; y < mask.height; y++)
        grow_row(bitmask_row(&mask, y), bitmask_row(&tall, y), mask.stride, reach);
    bitmask_trim(result);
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
    .masks = 1,
};

const struct step_class shrink_step = {
    {"shrink",
     "Unsets every pixel within a square of one that is unset. The frame's edge takes "
     "nothing away.",
     params, sizeof(int)},
    .create = create,
    .destroy = destroy,
    .run = run_shrink,
    .masks = 1,
};
