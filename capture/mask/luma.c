#include "capture/mask/luma.h"

#include <math.h>
#include <stdlib.h>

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

VECTORISED static void pick_every_other(uint8_t *restrict luma, const uint8_t *restrict row,
                                        size_t width)
{
    for (size_t x = 0; x < width; x++)
        luma[x] = row[2 * x];
}

VECTORISED static void weigh_colors(uint8_t *restrict luma, const uint8_t *restrict row,
                                    const struct image_shape *shape)
{
    enum {
        FRACTION_BITS = 15
    };
    struct color weights = image_luma_weights(shape->matrix);
    const uint8_t *channel = shape->format->plane[0].channel;
    uint16_t first = (uint16_t)lroundf(weights.channel[channel[0]] * (1 << FRACTION_BITS));
    uint16_t second = (uint16_t)lroundf(weights.channel[channel[1]] * (1 << FRACTION_BITS));
    uint16_t third = (1 << FRACTION_BITS) - first - second;
    size_t width = shape->width;
    for (size_t x = 0; x < width; x++)
        luma[x] = (row[3 * x] * first + row[3 * x + 1] * second + row[3 * x + 2] * third +
                   (1 << (FRACTION_BITS - 1))) >>
                  FRACTION_BITS;
}

const uint8_t *luma_read(struct luma_reader *reader, const struct covered_image *image, uint32_t y)
{
    const struct image_shape *shape = &image->layout->shape;
    const struct plane_format *unit = &shape->format->plane[0];
    const uint8_t *row = cover_row(image, 0, y, reader->covered_row);
    if (unit->unit_samples == 1)
        return row;
    if (shape->format->model == MODEL_RGB)
        weigh_colors(reader->luma_row, row, shape);
    else
        pick_every_other(reader->luma_row, unit->channel[0] == 0 ? row : row + 1, shape->width);
    return reader->luma_row;
}

void luma_prefetch(const struct covered_image *image, uint32_t y)
{
    const struct plane_layout *plane = &image->layout->plane[0];
    if (y >= plane->rows)
        return;
    const uint8_t *row = image->pixels + image_row_offset(image->layout, 0, y);
    for (size_t byte = 0; byte < plane->row_bytes; byte += 64)
        __builtin_prefetch(row + byte);
}
