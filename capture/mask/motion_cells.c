#include "capture/mask/motion_cells.h"

#include <math.h>
#include <stdlib.h>

#include "core/sample.h"

/* Beyond this, sums and gains could overflow. */
#define LARGEST_VALUE 1e30f

void *cell_grid_allocate(const struct cell_grid *grid, size_t size, struct error *error)
{
    size_t bytes = cell_grid_size(grid) * size;
    void *cells = aligned_alloc(64, bytes);
    if (cells)
        return memset(cells, 0, bytes);
    error_set(error, ENOMEM, "out of memory: motion needs %zu more bytes", bytes);
    return NULL;
}

bool cell_grid_init(struct cell_grid *grid, const struct image_shape *shape, uint32_t side,
                    struct error *error)
{
    *grid = (struct cell_grid){side, divide_up(shape->width, side), divide_up(shape->height, side)};
    grid->stride = round_up(grid->columns, 64);
    grid->values = cell_grid_allocate(grid, sizeof(float), error);
    if (!grid->values)
        return false;
    for (size_t cell = 0; cell < cell_grid_size(grid); cell++)
        grid->values[cell] = NAN;
    return luma_reader_init(&grid->reader, shape, error);
}

void cell_grid_finish(struct cell_grid *grid)
{
    free(grid->values);
    luma_reader_finish(&grid->reader);
}

static uint32_t middle_pixel(const struct cell_grid *grid, uint32_t cell, uint32_t pixels)
{
    return MIN(cell * grid->side + grid->side / 2, pixels - 1);
}

PORTABLE float mean_of_samples(const uint8_t *luma, size_t count, enum sample_type type)
{
    float sum = 0;
    for (size_t x = 0; x < count; x++)
        sum += sample_load(luma, x, type);
    return fabsf(sum) <= LARGEST_VALUE ? sum / (float)count : NAN;
}

/* Adds integers within 32-bit words, which spares the compiler most of its shuffles. */
PORTABLE float mean_of_words(const uint8_t *luma, size_t count, enum sample_type type)
{
    uint32_t sum = 0;
    for (size_t byte = 0; byte < count * type; byte += sizeof sum) {
        uint32_t word;
        memcpy(&word, luma + byte, sizeof word);
        sum += type == SAMPLE_U8 ? (word & 0xff00ff) + (word >> 8 & 0xff00ff)
                                 : (word & 0xffff) + (word >> 16);
    }
    if (type == SAMPLE_U8)
        sum = (sum & 0xffff) + (sum >> 16);
    return (float)(int32_t)sum / (float)count;
}

PORTABLE void average_whole_cells(float *restrict values, const uint8_t *restrict luma,
                                  size_t count, size_t side, enum sample_type type)
{
    for (size_t cell = 0; cell < count; cell++)
        values[cell] = type == SAMPLE_F32 ? mean_of_samples(luma + cell * side * type, side, type)
                                          : mean_of_words(luma + cell * side * type, side, type);
}

PORTABLE void average_cells(float *values, struct luma_row luma, size_t width, size_t side,
                            enum sample_type type)
{
    const size_t stretch = 32 * side;
    size_t x = 0;
    for (; x + stretch <= width; x += stretch) {
        luma_fetch(luma.coming + x * type, stretch * type);
        average_whole_cells(values + x / side, luma.samples + x * type, stretch / side, side, type);
    }
    luma_fetch(luma.coming + x * type, (width - x) * type);
    average_whole_cells(values + x / side, luma.samples + x * type, (width - x) / side, side, type);

    /* A narrow last cell borrows from its neighbour, so that it is no noisier. */
    size_t count = MIN(side, width);
    if (width % side)
        values[width / side] = mean_of_samples(luma.samples + (width - count) * type, count, type);
}

PORTABLE void average_row(float *values, struct luma_row luma, size_t width, size_t side,
                          enum sample_type type)
{
    if (side == 4)
        average_cells(values, luma, width, 4, type);
    else if (side == 8)
        average_cells(values, luma, width, 8, type);
    else
        average_cells(values, luma, width, 16, type);
}

VECTORISED void cell_grid_sample(struct cell_grid *grid, const struct covered_image *image)
{
    const struct image_shape *shape = &image->layout->shape;
    for (uint32_t row = 0; row < grid->rows; row++) {
        uint32_t y = middle_pixel(grid, row, shape->height);
        struct luma_row luma = luma_read(&grid->reader, image, y, grid->side);
        float *values = grid->values + (size_t)row * grid->stride;
        if (shape->format->sample == SAMPLE_U8)
            average_row(values, luma, shape->width, grid->side, SAMPLE_U8);
        else if (shape->format->sample == SAMPLE_U16)
            average_row(values, luma, shape->width, grid->side, SAMPLE_U16);
        else
            average_row(values, luma, shape->width, grid->side, SAMPLE_F32);
    }
}

bool cell_is_hidden(const struct cell_grid *grid, const struct cover *cover, uint32_t column,
                    uint32_t row)
{
    return bitmask_get(&cover->hidden, middle_pixel(grid, column, cover->shape.width),
                       middle_pixel(grid, row, cover->shape.height));
}

/* A band is the pixels from one sampled row to the next. It takes the cells of both. */
static void draw_band(const struct cell_grid *grid, const struct bitmask *cells, uint32_t band,
                      struct traced_mask canvas)
{
    const struct bitmask *mask = &canvas.mask;
    const uint64_t *above = bitmask_row(cells, band > 0 ? band - 1 : 0);
    const uint64_t *below = bitmask_row(cells, MIN(band, grid->rows - 1));
    uint64_t either[IMAGE_MAX_SIDE / LEAST_CELL_SIDE / 64] = {0};
    for (size_t word = 0; word < cells->stride; word++)
        either[word] = above[word] | below[word];

    uint32_t margin = grid->side / 2;
    uint32_t top = band > 0 ? band * grid->side - margin : 0;
    uint32_t bottom = MIN(band * grid->side + margin, mask->height);
    uint64_t columns = 0;
    uint32_t left = 0;
    uint32_t right = 0;
    while (top < bottom && bits_next_run(either, cells->width, &left, &right)) {
        uint32_t begin = left > 0 ? left * grid->side - margin : 0;
        uint32_t end = MIN(right * grid->side + margin, mask->width);
        bits_set(bitmask_row(mask, top), begin, end);
        columns |= outline_columns(begin, end);
    }
    outline_repeat_row(canvas, top, bottom, columns);
}

void cell_grid_draw(const struct cell_grid *grid, const struct bitmask *cells,
                    struct traced_mask canvas)
{
    outline_clear(&canvas.mask, canvas.outline);
    for (uint32_t band = 0; band <= grid->rows; band++)
        draw_band(grid, cells, band, canvas);
}
