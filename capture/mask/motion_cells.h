/* The coarse picture that `motion` works on. A cell is a square of pixels, and its value is the
 * mean brightness of its middle row, so most of a frame is never read. One thread a grid. */
#pragma once

#include "capture/mask/luma.h"
#include "core/outline.h"

#define LEAST_CELL_SIDE 4

struct cell_grid {
    uint32_t side; /* in pixels: 4, 8 or 16 */
    uint32_t columns;
    uint32_t rows;
    uint32_t stride; /* of every array of cells; a multiple of 64 */
    float *values;   /* NaN in the padding, and where a pixel is not a usable number */
    struct luma_reader reader;
};

/* Finish the grid even if this fails. */
bool cell_grid_init(struct cell_grid *grid, const struct image_shape *shape, uint32_t side,
                    struct error *error);
void cell_grid_finish(struct cell_grid *grid);

/* The length of an array of cells. */
static inline size_t cell_grid_size(const struct cell_grid *grid)
{
    return (size_t)grid->stride * grid->rows;
}

/* A zeroed array of cells, each of `size` bytes, aligned for vectors. The caller frees it. */
void *cell_grid_allocate(const struct cell_grid *grid, size_t size, struct error *error);

void cell_grid_sample(struct cell_grid *grid, const struct covered_image *image);

/* Whether the middle of a cell lies under a privacy shape. */
bool cell_is_hidden(const struct cell_grid *grid, const struct cover *cover, uint32_t column,
                    uint32_t row);

/* Replaces the mask with the pixels of the cells that are set, and half a cell around them, which
 * reaches to the nearest rows that were sampled and found clear. */
void cell_grid_draw(const struct cell_grid *grid, const struct bitmask *cells,
                    struct traced_mask canvas);
