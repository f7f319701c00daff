#include "capture/mask/luma.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sample.h"

/* Half of this measures slower. */
#define FETCH_AHEAD_BYTES 7168

bool luma_reader_init(struct luma_reader *reader, const struct image_shape *shape,
                      struct error *error)
{
    reader->covered_row = allocate(image_layout_aligned(*shape).plane[0].stride, 1, error);
    reader->luma_row = allocate(shape->width, shape->format->sample, error);
    reader->sums = allocate(shape->width, sizeof(float), error);
    return reader->covered_row && reader->luma_row && reader->sums;
}

void luma_reader_finish(struct luma_reader *reader)
{
    free(reader->covered_row);
    free(reader->luma_row);
    free(reader->sums);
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

/* Any other colours, a plane at a time. */
VECTORISED static void weigh_any(struct luma_reader *reader, const struct covered_image *image,
                                 uint32_t y)
{
    const struct image_shape *shape = &image->layout->shape;
    const struct format *format = shape->format;
    struct color weights = image_luma_weights(shape->matrix);
    float *restrict sums = reader->sums;
    size_t width = shape->width;
    memset(sums, 0, width * sizeof *sums);
    for (unsigned plane = 0; plane < format->planes; plane++) {
        const uint8_t *restrict row = cover_row(image, plane, y, reader->covered_row);
        const uint8_t *channel = format->plane[plane].channel;
        for (size_t x = 0; format->model == MODEL_COMPLEX && x < width; x++) {
            float real = sample_load(row, 2 * x, SAMPLE_F32);
            float imaginary = sample_load(row, 2 * x + 1, SAMPLE_F32);
            sums[x] = sqrtf(real * real + imaginary * imaginary);
        }
        for (size_t x = 0; format->planes > 1 && x < width; x++)
            sums[x] += weights.channel[channel[0]] * sample_load(row, x, SAMPLE_F32);
        for (size_t x = 0; format->sample == SAMPLE_U8 && x < width; x++)
            for (size_t place = 0; place < 4; place++)
                sums[x] += weights.channel[channel[place]] * (float)row[4 * x + place];
    }
    uint8_t *restrict luma = reader->luma_row;
    for (size_t x = 0; format->sample == SAMPLE_U8 && x < width; x++)
        sample_store(luma, x, SAMPLE_U8, sample_quantise(sums[x], SAMPLE_U8, 255));
}

struct luma_row luma_read(struct luma_reader *reader, const struct covered_image *image, uint32_t y,
                          uint32_t row_step)
{
    const struct image_layout *layout = image->layout;
    const struct format *format = layout->shape.format;
    uint32_t soon = y + row_step * divide_up(FETCH_AHEAD_BYTES, layout->plane[0].row_bytes);
    const uint8_t *coming =
        image->pixels + image_row_offset(layout, 0, MIN(soon, layout->plane[0].rows - 1));
    if (format->model == MODEL_COMPLEX ||
        (format->model == MODEL_RGB && format->plane[0].unit_samples != 3)) {
        weigh_any(reader, image, y);
        return (struct luma_row){
            format->sample == SAMPLE_U8 ? reader->luma_row : (uint8_t *)reader->sums, coming};
    }
    const uint8_t *row = cover_row(image, 0, y, reader->covered_row);
    if (format->plane[0].unit_samples == 1)
        return (struct luma_row){row, coming};
    extract_luma(reader->luma_row, row, coming, &layout->shape);
    return (struct luma_row){reader->luma_row,
                             coming + layout->plane[0].row_bytes - layout->shape.width};
}
