/* Rows of brightness, for the steps that look at the picture. They read pixels only through this,
 * so they never see a hidden one. One thread a reader. */
#pragma once

#include "core/cover.h"

struct luma_reader {
    uint8_t *covered_row;
    uint8_t *luma_row;
};

/* Finish the reader even if this fails. */
bool luma_reader_init(struct luma_reader *reader, const struct image_shape *shape,
                      struct error *error);
void luma_reader_finish(struct luma_reader *reader);

/* One sample a pixel, of the format's own type, good until the next call. Meanwhile it starts
 * fetching what comes next for a caller that reads every `row_step`th row. */
const uint8_t *luma_read(struct luma_reader *reader, const struct covered_image *image, uint32_t y,
                         uint32_t row_step);
