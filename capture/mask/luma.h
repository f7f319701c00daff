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

/* One sample a pixel, of the format's own type, good until the next call. */
const uint8_t *luma_read(struct luma_reader *reader, const struct covered_image *image, uint32_t y);

/* Starts fetching a row that luma_read() will soon be asked for. */
void luma_prefetch(const struct covered_image *image, uint32_t y);
