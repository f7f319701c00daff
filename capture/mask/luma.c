#include "capture/mask/luma.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Half of this measures slower. */
#define FETCH_AHEAD_BYTES 7168

bool luma_reader_init(struct luma_reader *reader, const struct image_shape *shape,
                      struct error *error)
{
    reader->covered_row = allocate(image_layout_aligned(*shape).plane[0].stride, 1, error);
    reader->luma_row = allocate(shape->width, shape->format->sample, error);
    return reader->covered_row && reader->luma_row;
}

void luma_reader_finish(struct luma_reader *reader)
{
    free(reader->covered_row);
    free(reader->luma_row);
}

/* Reads one byte past the last sample that it picks, and so needs no scalar ending. */
PORTABLE void pick_stretch(uint8_t *restrict luma, const uint8_t *restrict row, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        uint16_t pair;
        memcpy(&pair, row + 2 * x, sizeof pair);
        luma[x] = (uint8_t)le16toh(pair);
    }
}

PORTABLE void pick_every_other(uint8_t *restrict luma, const uint8_t *restrict row, size_t width)
{
    for (size_t x = 0; x < width; x++)
        luma[x] = row[2 * x];
}

/* In the order of a pixel's samples. They add up to 1 << 15. */
struct weights {
    uint16_t first, second, third;
};

static struct weights weights_for(const struct image_shape *shape)
{
    struct color weights = image_luma_weights(shape->matrix);
    const uint8_t *channel = shape->format->plane[0].channel;
    uint16_t first = (uint16_t)lroundf(weights.channel[channel[0]] * (1 << 15));
    uint16_t second = (uint16_t)lroundf(weights.channel[channel[1]] * (1 << 15));
    return (struct weights){first, second, (1 << 15) - first - second};
}

/* The weights' high and low parts are summed apart. Each sum then fits in 16 bits, which puts
 * twice as many pixels in a vector, and the result is the same. */
PORTABLE void weigh_colors(uint8_t *restrict luma, const uint8_t *restrict row, size_t width,
                           struct weights weights)
{
    for (size_t x = 0; x < width; x++) {
        const uint8_t *pixel = row + 3 * x;
        uint16_t high = pixel[0] * (weights.first >> 7) + pixel[1] * (weights.second >> 7) +
                        pixel[2] * (weights.third >> 7);
        uint16_t low = pixel[0] * (weights.first & 127) + pixel[1] * (weights.second & 127) +
                       pixel[2] * (weights.third & 127);
        luma[x] = (uint16_t)(high + (low >> 7) + 128) >> 8;
    }
}

/* Fetches all of the coming row but its last byte a pixel, which is left to the caller. */
VECTORISED static void extract_luma(uint8_t *luma, const uint8_t *row, const uint8_t *coming,
                                    const struct image_shape *shape)
{
    const size_t stretch = 64;
    size_t width = shape->width;
    if (shape->format->model == MODEL_RGB) {
        struct weights weights = weights_for(shape);
        size_t x = 0;
        for (; x + stretch <= width; x += stretch) {
            luma_fetch(coming + 2 * x, 2 * stretch);
            weigh_colors(luma + x, row + 3 * x, stretch, weights);
        }
        weigh_colors(luma + x, row + 3 * x, width - x, weights);
        return;
    }
    row += shape->format->plane[0].channel[0] != 0;
    size_t x = 0;
    for (; x + stretch < width; x += stretch) {
        luma_fetch(coming + x, stretch);
        pick_stretch(luma + x, row + 2 * x, stretch);
    }
    luma_fetch(coming + x, width - x);
    pick_every_other(luma + x, row + 2 * x, width - x);
}

struct luma_row luma_read(struct luma_reader *reader, const struct covered_image *image, uint32_t y,
                          uint32_t row_step)
{
    const struct image_layout *layout = image->layout;
    const uint8_t *row = cover_row(image, 0, y, reader->covered_row);
    uint32_t soon = y + row_step * divide_up(FETCH_AHEAD_BYTES, layout->plane[0].row_bytes);
    const uint8_t *coming =
        image->pixels + image_row_offset(layout, 0, MIN(soon, layout->plane[0].rows - 1));
    if (layout->shape.format->plane[0].unit_samples == 1)
        return (struct luma_row){row, coming};
    extract_luma(reader->luma_row, row, coming, &layout->shape);
    return (struct luma_row){reader->luma_row,
                             coming + layout->plane[0].row_bytes - layout->shape.width};
}
