/* Frames in files and pipes: raw planes, and YUV4MPEG2 (Y4M). One thread a FILE. */
#pragma once

#include <stdio.h>

#include "core/error.h"
#include "core/image.h"

#define Y4M_MAGIC "YUV4MPEG2"

/* Padded and repacked rows go one at a time. stdio's own buffer would make a system call of each.
 */
#define ROW_BUFFER_BYTES (128 << 10)

enum stream_result {
    STREAM_FRAME,
    STREAM_END,
    STREAM_CUT_OFF, /* the data ends inside a frame */
    STREAM_ERROR,
};

/* Where one channel's samples lie. */
struct channel_view {
    unsigned plane;
    size_t first; /* the sample's index in a row */
    size_t step;
    size_t samples; /* a row */
};

struct channel_view view_channel(const struct image_shape *shape, unsigned channel);

/* Opens a regular file for reading; anything else is EINVAL. `size` may be NULL. */
FILE *stream_open(const char *path, size_t *size, struct error *error);

/* Leaves the file's position alone. */
bool stream_starts_with(FILE *file, const char *magic);

/* Waits for a byte, and leaves it to be read. */
bool stream_at_end(FILE *file);

/* Explains a read that gave too little. */
enum stream_result stream_short_read(FILE *file, struct error *error);

/* Whether a file of the one's samples could as well hold the other's, as gray16 could y12. */
bool same_storage(const struct format *first, const struct format *second);

/* Raw frames have packed rows, whatever the layout's strides. */
enum stream_result raw_read_frame(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                                  struct error *error);
bool raw_write_frame(FILE *file, const struct image_layout *layout, const uint8_t *pixels);

struct y4m_tags {
    struct image_shape shape; /* with the format that holds the stream's samples: 4:2:2 is yuyv */
    double fps;               /* 0 if not stated */
    bool states_range;        /* if not, it is taken to be limited */
};

/* Both read the header. */
bool y4m_read_tags(FILE *file, struct y4m_tags *tags, struct error *error);
bool y4m_read_header(FILE *file, struct image_shape *shape, double *fps, struct error *error);
bool y4m_write_header(FILE *file, const struct image_shape *shape, double fps);

/* Whether Y4M can hold the format; and whether two formats differ only in packing. */
bool y4m_holds(const struct format *format);
bool y4m_same_samples(const struct format *first, const struct format *second);

/* These repack between Y4M's planes and the layout. */
enum stream_result y4m_read_frame(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                                  struct error *error);
bool y4m_write_frame(FILE *file, const struct image_layout *layout, const uint8_t *pixels);
