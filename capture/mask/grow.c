/* `grow` and `shrink`: by a square, first down columns and then along rows. To shrink is to grow
 * what is unset. Both go a band of rows at a time, and touch only the strips near a set pixel.
 * A strip is one of the outline's columns. */
#include <stdlib.h>
#include <string.h>

#include "capture/mask/step.h"
#include "core/column.h"

#define LEAST_BAND_ROWS 16

static const struct param params[] = {
    {"pixels", PARAM_INTEGER, 0, "How far, in each direction", 0, 1024, .required = true},
    {NULL},
};

struct grow {
    uint32_t pixels;
    uint32_t band_rows; /* a whole number of windows */

    /* Two bands, grown down their columns. Each row has a spare strip before and after it. */
    struct bitmask tall;
};

/* What one run works with. It is passed by value, so the compiler knows that no store changes it.
 */
struct pass {
    struct bitmask mask;
    struct outline *outline;
    uint32_t reach;
    uint64_t flip;               /* all ones to shrink */
    const column_bits *in_width; /* the last strip's pixels */
};

struct band {
    uint32_t top, bottom;
    uint64_t strips;     /* a bit for each that may change */
    struct bitmask tall; /* from `top` */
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
    grow->band_rows = round_up(LEAST_BAND_ROWS, 2 * grow->pixels + 1);
    if (bitmask_init(&grow->tall, shape->width + OUTLINE_COLUMN_PIXELS,
                     MIN(2 * grow->band_rows, shape->height) + 1, error))
        return grow;
    destroy(grow);
    return NULL;
}

PORTABLE column_bits *strip_at(struct bitmask mask, uint32_t y, size_t word)
{
    return (column_bits *)(bitmask_row(&mask, y) + word);
}

/* The strips that have a set pixel within reach of these rows. */
PORTABLE uint64_t find_strips(struct pass pass, uint32_t top, uint32_t bottom)
{
    uint64_t gathered[IMAGE_MAX_SIDE / 64];
    uint64_t columns = outline_gather(&pass.mask, pass.outline, top - MIN(top, pass.reach),
                                      MIN(bottom + pass.reach, pass.mask.height), gathered);
    uint64_t strips = 0;
    for (; columns; columns &= columns - 1) {
        const uint32_t first = (uint32_t)__builtin_ctzll(columns) * OUTLINE_COLUMN_PIXELS;
        uint32_t left = first;
        uint32_t right = first + OUTLINE_COLUMN_PIXELS;
        while (left < right && !gathered[left / 64])
            left += 64;
        if (left == right)
            continue;
        while (!gathered[right / 64 - 1])
            right -= 64;
        left += (uint32_t)__builtin_ctzll(gathered[left / 64]);
        right -= (uint32_t)__builtin_clzll(gathered[right / 64 - 1]);
        strips |=
            outline_columns(left - MIN(left, pass.reach), MIN(right + pass.reach, pass.mask.width));
    }
    return strips;
}

/* The windows of a block of 2 * reach + 1 rows all hold one row. Each is a part from that row
 * upward and a part downward, so its cost does not depend on its height (van Herk's method). */
PORTABLE void grow_columns(struct pass pass, struct band band, uint32_t top, size_t word)
{
    const uint32_t height = pass.mask.height;
    const uint32_t end = top + 2 * pass.reach + 1;
    const column_bits pixels =
        word + COLUMN_WORDS < pass.mask.stride ? ~(column_bits){0} : *pass.in_width;
    const column_bits flip = pixels & pass.flip;
    column_bits upward = {0};
    for (uint32_t y = MIN(end, height + pass.reach); y-- > top;) {
        if (y >= pass.reach)
            upward |= *strip_at(pass.mask, y - pass.reach, word) ^ flip;
        if (y < height)
            *strip_at(band.tall, y - band.top, word) = upward;
    }
    column_bits downward = {0};
    for (uint32_t y = top + 1; y < MIN(end, height); y++) {
        if (y + pass.reach < height)
            downward |= *strip_at(pass.mask, y + pass.reach, word) ^ flip;
        *strip_at(band.tall, y - band.top, word) |= downward;
    }
}

/* Spreads each bit by `reach`, 1 to 63, which `doublings` shifts must be able to add up to.
 * The neighbouring words' nearest bits are first moved in to where their spread would end. */
PORTABLE void spread_words(uint64_t *row, const uint64_t *source, size_t words, unsigned reach,
                           unsigned doublings, uint64_t flip)
{
    for (size_t word = 0; word < words; word += COLUMN_WORDS) {
        const uint64_t *own = source + word;
        column_bits up = *(const column_bits *)own | *(const column_bits *)(own + 1)
                                                         << (64 - reach);
        column_bits down =
            *(const column_bits *)own | *(const column_bits *)(own - 1) >> (64 - reach);
        unsigned reached = 0;
        for (unsigned doubling = 0; doubling < doublings; doubling++) {
            unsigned shift = MIN(1u << doubling, reach - reached);
            up |= up << shift;
            down |= down >> shift;
            reached += shift;
        }
        *(column_bits *)(row + word) = (up | down) ^ flip;
    }
}

/* Uses up `source`. */
PORTABLE void grow_row(struct pass pass, uint64_t *row, uint64_t *source, size_t words)
{
    uint32_t pixels = pass.reach;
    for (; pixels > 63; pixels -= 63) {
        spread_words(row, source, words, 63, 6, 0);
        memcpy(source, row, words * sizeof *row);
    }
    if (pixels < 4)
        spread_words(row, source, words, pixels, 2, pass.flip);
    else if (pixels < 16)
        spread_words(row, source, words, pixels, 4, pass.flip);
    else
        spread_words(row, source, words, pixels, 6, pass.flip);
}

/* No set pixel is within reach of a run's ends, so zeros can stand for what lies beyond them. */
PORTABLE void grow_rows(struct pass pass, struct band band)
{
    uint32_t first = 0;
    uint32_t end = 0;
    while (bits_next_run(&band.strips, 64, &first, &end)) {
        const size_t word = (size_t)first * COLUMN_WORDS;
        const size_t words = (size_t)(end - first) * COLUMN_WORDS;
        for (uint32_t y = 0; y < band.bottom - band.top; y++) {
            uint64_t *source = bitmask_row(&band.tall, y) + word;
            source[-1] = source[words] = 0;
        }
        for (uint32_t y = band.top; y < band.bottom; y++) {
            grow_row(pass, bitmask_row(&pass.mask, y) + word,
                     bitmask_row(&band.tall, y - band.top) + word, words);
            if (word + words == pass.mask.stride)
                *strip_at(pass.mask, y, word + words - COLUMN_WORDS) &= *pass.in_width;
        }
    }
    if (!pass.flip)
        outline_add(pass.outline, band.top, band.bottom, band.strips);
}

VECTORISED static void grow_mask(const struct grow *grow, struct traced_mask canvas, uint64_t flip)
{
    const struct bitmask *mask = &canvas.mask;
    column_bits in_width;
    find_in_width(&in_width, mask);
    const struct pass pass = {*mask, canvas.outline, grow->pixels, flip, &in_width};
    struct band waiting = {0};
    for (uint32_t top = 0; pass.reach > 0 && top < mask->height; top += grow->band_rows) {
        struct band band = {top, MIN(top + grow->band_rows, mask->height), .tall = grow->tall};
        band.strips = find_strips(pass, band.top, band.bottom);
        band.tall.words = bitmask_row(&grow->tall, top % (2 * grow->band_rows)) + COLUMN_WORDS;
        for (uint32_t block = top; block < band.bottom; block += 2 * pass.reach + 1)
            for (uint64_t left = band.strips; left; left &= left - 1)
                grow_columns(pass, band, block, (size_t)__builtin_ctzll(left) * COLUMN_WORDS);
        /* Only now has the last band been read for the last time. */
        grow_rows(pass, waiting);
        waiting = band;
    }
    grow_rows(pass, waiting);
}

static void run_grow(void *state, UNUSED const struct mask_input *input, struct traced_mask canvas)
{
    grow_mask(state, canvas, 0);
}

static void run_shrink(void *state, UNUSED const struct mask_input *input,
                       struct traced_mask canvas)
{
    grow_mask(state, canvas, UINT64_MAX);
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
