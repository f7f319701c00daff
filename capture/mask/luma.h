/* Rows of brightness, for the steps that look at the picture. They read pixels only through this,
 * so they never see a hidden one. One thread a reader. */
#pragma once

#include "core/cover.h"

struct luma_reader {
    uint8_t *covered_row;
    uint8_t *luma_row;
    float *sums;
};

/* Finish the reader even if this fails. */
bool luma_reader_init(struct luma_reader *reader, const struct image_shape *shape,
                      struct error *error);
void luma_reader_finish(struct luma_reader *reader);

struct luma_row {
    const uint8_t *samples; /* one a pixel, of the format's own type; good until the next read */

    /* As many bytes of a later row, only to be passed to luma_fetch(), piece by piece as the
     * samples are used: a long burst of fetches stalls the processor. */
    const uint8_t *coming;
};

/* For a caller that reads every `row_step`th row. */
struct luma_row luma_read(struct luma_reader *reader, const struct covered_image *image, uint32_t y,
                          uint32_t row_step);

PORTABLE void luma_fetch(const uint8_t *coming, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch(coming + at);
}
