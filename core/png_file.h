/* A frame in a PNG file, sample for sample: no gamma or colour profile is applied or written.
 * One thread a FILE. Reading starts at the file's beginning, and its errors are EINVAL. */
#pragma once

#include "core/stream.h"

#define PNG_MAGIC "\x89PNG"

/* The format is gray8, gray16, rgb24 or rgba. */
bool png_file_read_shape(FILE *file, struct image_shape *shape, struct error *error);

/* The layout has the file's size, and a format that is stored as the file's is. */
bool png_file_read(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                   struct error *error);

bool png_file_holds(const struct format *format);

/* Mosaics are written as grey, and 10- and 12-bit values unscaled in 16. A failure sets errno. */
bool png_file_write(FILE *file, const struct image_layout *layout, const uint8_t *pixels);
