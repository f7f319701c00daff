/* Raw frames in files and pipes, and what the containers share. One thread a FILE. */
#pragma once

#include <stdio.h>

#include "core/error.h"
#include "core/image.h"

/* Padded and repacked rows go one at a time. stdio's own buffer would make a system call of each.
 */
#define ROW_BUFFER_BYTES (128 << 10)

enum stream_result {
    STREAM_FRAME,
    STREAM_END,
    STREAM_CUT_OFF, /* the data ends inside a frame */
    STREAM_ERROR,
};

/* Leaves the file's position alone. */
bool stream_starts_with(FILE *file, const char *magic);

/* Waits for a byte, and leaves it to be read. */
bool stream_at_end(FILE *file);

/* Explains a read that gave too little. */
enum stream_result stream_short_read(FILE *file, struct error *error);

/* Raw frames have packed rows, whatever the layout's strides. */
enum stream_result raw_read_frame(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                                  struct error *error);
bool raw_write_frame(FILE *file, const struct image_layout *layout, const uint8_t *pixels);

/* One plane of such a frame. */
bool raw_read_plane(FILE *file, const struct plane_layout *plane, uint8_t *pixels);
bool raw_write_plane(FILE *file, const struct plane_layout *plane, const uint8_t *pixels);
