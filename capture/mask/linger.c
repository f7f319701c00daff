/* Each pixel has a count of the frames that it has left. The counts are kept as planes of binary
 * digits, so that a word operation counts down 64 pixels. */
#include <stdlib.h>
#include <string.h>

#include "capture/mask/step.h"

static const struct param params[] = {
    {"frames", PARAM_INTEGER, 0, "For how many more frames", 0, 65535, .required = true},
    {NULL},
};

struct linger {
    uint32_t frames;
    uint32_t digits;
    uint64_t *rows; /* for each mask row: which counts are above zero, then each digit */
};

static void destroy(void *state)
{
    free(((struct linger *)state)->rows);
    free(state);
}

static void *create(const struct step_setup *setup, struct error *error)
{
    struct linger *linger = allocate(1, sizeof *linger, error);
    if (!linger)
        return NULL;
    linger->frames = (uint32_t) * (const int *)setup->params;
    while (linger->frames >> linger->digits)
        linger->digits++;
    linger->rows = allocate(linger->digits + 1,
                            bitmask_bytes(setup->shape->width, setup->shape->height), error);
    if (linger->rows)
        return linger;
    destroy(linger);
    return NULL;
}

PORTABLE void linger_row(const struct linger *linger, uint64_t *restrict row,
                         uint64_t *restrict counting, size_t words)
{
    uint64_t set[IMAGE_MAX_SIDE / 64];
    uint64_t borrow[IMAGE_MAX_SIDE / 64];
    uint64_t any = 0;
    for (size_t word = 0; word < words; word++) {
        set[word] = row[word];
        borrow[word] = counting[word];
        any |= row[word] |= counting[word];
        counting[word] = 0;
    }
    for (uint32_t index = 0; any && index < linger->digits; index++) {
        uint64_t *digit = counting + (index + 1) * words;
        uint64_t restart = linger->frames >> index & 1 ? UINT64_MAX : 0;
        for (size_t word = 0; word < words; word++) {
            uint64_t lowered = digit[word] ^ borrow[word];
            borrow[word] &= lowered;
            digit[word] = (lowered & ~set[word]) | (restart & set[word]);
            counting[word] |= digit[word];
        }
    }
}

VECTORISED static void run(void *state, UNUSED const struct mask_input *input,
                           struct traced_mask canvas)
{
    const struct linger *linger = state;
    const struct bitmask *mask = &canvas.mask;
    size_t row_words = (size_t)(linger->digits + 1) * mask->stride;
    for (uint32_t y = 0; y < mask->height; y++)
        linger_row(linger, bitmask_row(mask, y), linger->rows + y * row_words, mask->stride);
    outline_trace(canvas.outline, mask);
}

const struct step_class linger_step = {
    {"linger", "Keeps a pixel set after the steps before it have let it go.", params, sizeof(int),
     STEP_VARIES},
    .create = create,
    .destroy = destroy,
    .run = run,
    .masks = 8,
};
