#include "core/cover.h"

#include <stdlib.h>

#include "core/outline.h"
#include "core/sample.h"

struct cell_bounds {
    uint32_t left, right, top, bottom;
};

/* At least 16 pixels a cell and at most 64 cells a side: too coarse to read a face or a screen. */
static struct cover_grid grid_for(const struct image_shape *shape)
{
    uint32_t shift = 4;
    while (MAX(shape->width, shape->height) >> shift > COVER_MOST_CELLS)
        shift++;
    return (struct cover_grid){shift, MAX(shape->width >> shift, 1),
                               MAX(shape->height >> shift, 1)};
}

static struct cell_bounds cell_bounds(const struct cover *cover, uint32_t cell)
{
    const struct cover_grid *grid = &cover->grid;
    uint32_t column = cell % grid->columns;
    uint32_t row = cell / grid->columns;
    return (struct cell_bounds){
        .left = column << grid->shift,
        .right = column + 1 == grid->columns ? cover->shape.width : (column + 1) << grid->shift,
        .top = row << grid->shift,
        .bottom = row + 1 == grid->rows ? cover->shape.height : (row + 1) << grid->shift,
    };
}

static void mark_cells(struct cover *cover, const struct bitmask *mask, bool shows_mean)
{
    for (uint32_t y = 0; y < mask->height; y++) {
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(bitmask_row(mask, y), mask->width, &left, &right)) {
            uint32_t last = cover_cell(&cover->grid, right - 1, y);
            for (uint32_t cell = cover_cell(&cover->grid, left, y); cell <= last; cell++)
                cover->shows_mean[cell] = shows_mean;
        }
    }
}

static bool add_pixelated(struct cover *cover, const struct bitmask *black,
                          const struct bitmask *pixelated, struct error *error)
{
    cover->shows_mean = allocate(cover_cell_count(cover), sizeof(bool), error);
    cover->colors = allocate(cover_cell_count(cover), sizeof(struct color), error);
    if (!cover->shows_mean || !cover->colors)
        return false;
    mark_cells(cover, pixelated, true);
    for (uint32_t cell = 0; cell < cover_cell_count(cover); cell++) {
        struct cell_bounds bounds = cell_bounds(cover, cell);
        cover->colors[cell] = cover->black;
        for (uint32_t y = bounds.top; cover->shows_mean[cell] && y < bounds.bottom; y++)
            bits_set(bitmask_row(&cover->hidden, y), bounds.left, bounds.right);
    }
    mark_cells(cover, black, false);
    return true;
}

struct cover *cover_create(const struct image_shape *shape, const struct bitmask *black,
                           const struct bitmask *pixelated, struct error *error)
{
    struct cover *cover = allocate(1, sizeof *cover, error);
    if (!cover)
        return NULL;
    cover->shape = *shape;
    cover->grid = grid_for(shape);
    cover->black = image_black(shape);
    cover->row_is_covered = allocate(shape->height, sizeof(bool), error);
    if (!cover->row_is_covered || !bitmask_init(&cover->hidden, shape->width, shape->height, error))
        goto failed;
    bitmask_copy(&cover->hidden, black);
    if (bitmask_count(pixelated) > 0 && !add_pixelated(cover, black, pixelated, error))
        goto failed;
    struct outline whole;
    outline_fill(&whole, shape->width, shape->height);
    if (shape->format->model == MODEL_BAYER)
        outline_widen(&cover->hidden, &whole, 2, 2);
    else
        outline_widen(&cover->hidden, &whole, shape->format->group_width,
                      shape->format->group_height);
    for (uint32_t y = 0; y < shape->height; y++) {
        uint32_t left = 0;
        uint32_t right = 0;
        cover->row_is_covered[y] =
            bits_next_run(bitmask_row(&cover->hidden, y), shape->width, &left, &right);
    }
    return cover;

failed:
    cover_destroy(cover);
    return NULL;
}

void cover_destroy(struct cover *cover)
{
    if (!cover)
        return;
    bitmask_finish(&cover->hidden);
    free(cover->row_is_covered);
    free(cover->shows_mean);
    free(cover->colors);
    free(cover);
}

/* A whole number of any plane's units, and of vectors. */
enum {
    COLUMN_SAMPLES = 96
};

/* Sums down columns first, which vectorises. Floats hold these sums of integers exactly for a
 * cell's first 256 rows, which is all but the last cells of the largest frames. */
PORTABLE void add_columns(float *restrict sums, const uint8_t *restrict first, size_t stride,
                          size_t rows, size_t samples, enum sample_type type)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t index = 0; index < samples; index++)
            sums[index] += sample_load(first + row * stride, index, type);
}

VECTORISED static void measure_plane(const struct image_layout *layout, const uint8_t *pixels,
                                     unsigned plane, struct cell_bounds bounds, struct color *mean)
{
    const struct format *format = layout->shape.format;
    const struct plane_format *unit = &format->plane[plane];
    uint32_t top = bounds.top / unit->unit_height;
    size_t rows = divide_up(bounds.bottom, unit->unit_height) - top;
    size_t stride = layout->plane[plane].stride;
    size_t start = (size_t)(bounds.left / unit->unit_width) * unit->unit_samples;
    size_t end = divide_up(bounds.right, unit->unit_width) * unit->unit_samples;
    double totals[MAX_CHANNELS] = {0};
    size_t counts[MAX_CHANNELS] = {0};
    for (; start < end; start += COLUMN_SAMPLES) {
        const uint8_t *first =
            pixels + image_row_offset(layout, plane, top) + start * format->sample;
        size_t samples = MIN(end - start, COLUMN_SAMPLES);
        float sums[COLUMN_SAMPLES] = {0};
        if (format->sample == SAMPLE_U8)
            add_columns(sums, first, stride, rows, samples, SAMPLE_U8);
        else if (format->sample == SAMPLE_U16)
            add_columns(sums, first, stride, rows, samples, SAMPLE_U16);
        else
            add_columns(sums, first, stride, rows, samples, SAMPLE_F32);
        for (unsigned place = 0; place < unit->unit_samples; place++) {
            double total = 0;
            for (size_t index = place; index < samples; index += unit->unit_samples) {
                total += sums[index];
                counts[unit->channel[place]] += rows;
            }
            totals[unit->channel[place]] += total;
        }
    }
    for (unsigned channel = 0; channel < MAX_CHANNELS; channel++)
        if (counts[channel] > 0)
            mean->channel[channel] =
                sample_quantise((float)(totals[channel] / (double)counts[channel]), format->sample,
                                format->full_scale);
}

void cover_measure(struct cover *cover, const struct image_layout *layout, const uint8_t *pixels)
{
    for (uint32_t cell = 0; cover->colors && cell < cover_cell_count(cover); cell++)
        for (unsigned plane = 0; cover->shows_mean[cell] && plane < cover->shape.format->planes;
             plane++)
            measure_plane(layout, pixels, plane, cell_bounds(cover, cell), &cover->colors[cell]);
}

static void paint_run(const struct cover *cover, unsigned plane, uint8_t *row, uint32_t y,
                      uint32_t left, uint32_t right)
{
    if (!cover->colors) {
        image_paint_span(cover->shape.format, plane, row, left, right, &cover->black);
        return;
    }
    while (left < right) {
        uint32_t cell = cover_cell(&cover->grid, left, y);
        uint32_t end = MIN(right, cell_bounds(cover, cell).right);
        image_paint_span(cover->shape.format, plane, row, left, end, &cover->colors[cell]);
        left = end;
    }
}

const uint8_t *cover_row(const struct covered_image *image, unsigned plane, uint32_t row,
                         uint8_t *scratch)
{
    const struct image_layout *layout = image->layout;
    const struct cover *cover = image->cover;
    const uint8_t *source = image->pixels + image_row_offset(layout, plane, row);
    uint32_t y = row * layout->shape.format->plane[plane].unit_height;
    if (!cover || !cover->row_is_covered[y])
        return source;
    memcpy(scratch, source, layout->plane[plane].row_bytes);
    uint32_t left = 0;
    uint32_t right = 0;
    while (bits_next_run(bitmask_row(&cover->hidden, y), cover->shape.width, &left, &right))
        paint_run(cover, plane, scratch, y, left, right);
    return scratch;
}
