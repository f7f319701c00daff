/* Where a frame's samples lie in memory. Layouts are plain values and own nothing. */
#pragma once

#include "core/format.h"

#define IMAGE_MAX_SIDE 16384

/* Mapped memory is touched in aligned runs of this many bytes: 32 and 128 measure slower. */
#define RUN_BYTES 64

enum color_matrix {
    MATRIX_BT601,
    MATRIX_BT709
};
enum color_range {
    RANGE_LIMITED,
    RANGE_FULL
};

/* In the enums' order, ending with NULL. */
extern const char *const color_matrix_names[];
extern const char *const color_range_names[];

/* What a frame shows, wherever it lies. */
struct image_shape {
    const struct format *format; /* NULL while a camera's mode is unknown */
    uint32_t width;
    uint32_t height;
    enum color_matrix matrix;
    enum color_range range; /* only YUV is ever limited */
};

struct plane_layout {
    size_t offset;
    uint32_t stride;
    uint32_t row_bytes;
    uint32_t rows;
};

struct image_layout {
    struct image_shape shape;
    struct plane_layout plane[MAX_PLANES];
    size_t size;

    /* In a decoded frame, each pixel tells of all the others in its block. 0 for other frames. */
    uint8_t block_width;
    uint8_t block_height;
};

/* A value for each channel, in the format's own range. */
struct color {
    float channel[MAX_CHANNELS];
};

/* Planes follow each other as in V4L2. `stride` is the first plane's; 0 packs the rows. */
struct image_layout image_layout_strided(struct image_shape shape, uint32_t stride);

/* Every row starts on a run, as the engines' outputs need. */
struct image_layout image_layout_aligned(struct image_shape shape);

bool image_shape_equal(const struct image_shape *first, const struct image_shape *second);
bool image_layout_equal(const struct image_layout *first, const struct image_layout *second);

struct color image_black(const struct image_shape *shape);
struct color image_white(const struct image_shape *shape);

/* How much red, green and blue give to luma. */
struct color image_luma_weights(enum color_matrix matrix);

/* Converts from and to red, green and blue between 0 and 1. */
struct color image_color_from_rgb(const struct image_shape *shape, struct color rgb);
struct color image_color_to_rgb(const struct image_shape *shape, struct color color);

static inline size_t image_row_offset(const struct image_layout *layout, unsigned plane,
                                      uint32_t row)
{
    return layout->plane[plane].offset + (size_t)row * layout->plane[plane].stride;
}

/* Where one channel's samples lie. */
struct channel_view {
    unsigned plane;
    size_t first; /* the sample's index in a row */
    size_t step;
    size_t samples; /* a row */
};

struct channel_view image_view_channel(const struct image_shape *shape, unsigned channel);

/* Paints pixels [left, right) of one row of one plane, widened to whole units. */
void image_paint_span(const struct format *format, unsigned plane, uint8_t *row, uint32_t left,
                      uint32_t right, const struct color *color);

/* Paints pixels [left, right) of row `y` in every plane. */
void image_paint_row(const struct image_layout *layout, uint8_t *pixels, uint32_t y, uint32_t left,
                     uint32_t right, const struct color *color);

/* Paints every row to its full stride. */
void image_paint_black(const struct image_layout *layout, uint8_t *pixels);

struct color image_read_pixel(const struct image_layout *layout, const uint8_t *pixels, uint32_t x,
                              uint32_t y);
