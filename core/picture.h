/* A frame as a picture for people to look at. Thread-safe. */
#pragma once

#include "core/bitmask.h"
#include "core/error.h"
#include "core/image.h"

enum picture_type {
    PICTURE_PNG,
    PICTURE_JPEG
};

struct picture_options {
    enum picture_type type;
    int quality;                /* of a JPEG, from 1 to 100 */
    const struct bitmask *mask; /* to draw; may be NULL */
};

/* Every `step`th pixel of a row, from the first, as 8-bit RGB.
 * Floats are shown from 0, black, to 1, white, and a mosaic as grey. */
void picture_read_row(const struct image_layout *layout, const uint8_t *pixels, uint32_t y,
                      uint32_t step, uint8_t *rgb);

/* Tints what the mask has of row `y`, and draws its edge. */
void picture_draw_mask(const struct bitmask *mask, uint32_t y, uint8_t *rgb);

/* The bytes of a file, to free(). With no mask, a PNG has the very samples of a format that it can
 * show at full scale; every other picture is 8-bit RGB. */
uint8_t *picture_encode(const struct image_layout *layout, const uint8_t *pixels,
                        const struct picture_options *options, size_t *size, struct error *error);
