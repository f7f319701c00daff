/* What a camera's privacy shapes hide, and what shows in its place.
 *
 * The camera's buffers are never painted over, since a driver or a client may write them at any
 * time. Instead every reader of pixels substitutes as it loads: on the host through cover_row(),
 * and on the GPU in the kernel's load. The masks are fixed once built; `colors` belongs to the
 * camera's thread. */
#pragma once

#include "core/bitmask.h"
#include "core/image.h"

#define COVER_MOST_CELLS 64 /* along a side */

/* Pixelated areas show the means of square cells. The last column and row of cells take in the
 * frame's remainder, so that no cell is small enough to give a pixel away. */
struct cover_grid {
    uint32_t shift; /* a cell's side is 1 << shift */
    uint32_t columns;
    uint32_t rows;
};

struct cover {
    struct image_shape shape;
    struct bitmask hidden; /* in whole chroma groups and Bayer quads */
    bool *row_is_covered;
    struct cover_grid grid;
    bool *shows_mean;     /* by cell; NULL if nothing is pixelated */
    struct color *colors; /* by cell, for the frame last measured; NULL as above */
    struct color black;
};

PORTABLE uint32_t cover_cell(const struct cover_grid *grid, uint32_t x, uint32_t y)
{
    uint32_t column = MIN(x >> grid->shift, grid->columns - 1);
    uint32_t row = MIN(y >> grid->shift, grid->rows - 1);
    return row * grid->columns + column;
}

static inline size_t cover_cell_count(const struct cover *cover)
{
    return (size_t)cover->grid.columns * cover->grid.rows;
}

/* Pixelated areas round outward to whole cells. Where one meets a black area, its cell is black. */
struct cover *cover_create(const struct image_shape *shape, const struct bitmask *black,
                           const struct bitmask *pixelated, struct error *error);
void cover_destroy(struct cover *cover);

/* Takes the cells' means from a frame. Call it before anything reads that frame. */
void cover_measure(struct cover *cover, const struct image_layout *layout, const uint8_t *pixels);

/* A frame as everything after capture may see it. */
struct covered_image {
    const struct image_layout *layout;
    const uint8_t *pixels;     /* not to be read directly */
    const struct cover *cover; /* NULL if nothing is hidden */
};

/* One row of one plane. If it has hidden pixels, it is a painted copy in `scratch`, which needs
 * room for the row's bytes. */
const uint8_t *cover_row(const struct covered_image *image, unsigned plane, uint32_t row,
                         uint8_t *scratch);
