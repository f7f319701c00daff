/* Stages that change the colour model. */
#pragma once

#include <math.h>

#include "gpu/stages/crew.h"

/* What the second and third inputs give to one output, into the scratch array. */
PORTABLE void matrix_terms(const struct work *work, int y, int output, float *terms)
{
    const struct bound_stage *stage = work->stage;
    const struct matrix_args *matrix = &stage->args.matrix;
    const uint8_t *second =
        view_at(&stage->in[1], work->left >> matrix->shift_x, y >> matrix->shift_y);
    const uint8_t *third =
        view_at(&stage->in[2], work->left >> matrix->shift_x, y >> matrix->shift_y);
    const float b = matrix->from[output][1];
    const float c = matrix->from[output][2];
    const float bias = matrix->bias[output];
    row_sync();
    if (matrix->shift_x) {
        EACH (x, work_width(work) / 2) {
            float term = b * (float)second[x] + c * (float)third[x] + bias;
            terms[2 * x] = term;
            terms[2 * x + 1] = term;
        }
    } else {
        WITH_TYPE(type, stage->in[1].type,
                  EACH (x, work_width(work)) terms[x] =
                      b * get(second, x, type) + c * get(third, x, type) + bias);
    }
    row_sync();
}

/* It has one input or three. Only 8-bit inputs are ever subsampled. */
PORTABLE void matrix_row(const struct work *work, int y)
{
    const struct matrix_args *matrix = &work->stage->args.matrix;
    const uint8_t *first = input_row(work, 0, y);
    float *terms = (float *)scratch_array(work, 0);
    for (int output = 0; output < matrix->outputs; output++) {
        const float a = matrix->from[output][0];
        const float bias = matrix->bias[output];
        if (matrix->inputs == 1) {
            WITH_TYPE(from, work->stage->in[0].type,
                      PUT_ROW(work, output, y, x, a * get(first, x, from) + bias));
            continue;
        }
        matrix_terms(work, y, output, terms);
        WITH_TYPE(from, work->stage->in[0].type,
                  PUT_ROW(work, output, y, x, a * get(first, x, from) + terms[x]));
    }
}

PORTABLE void magnitude_row(const struct work *work, int y)
{
    const float *real = (const float *)input_row(work, 0, y);
    const float *imaginary = (const float *)input_row(work, 1, y);
    PUT_ROW(work, 0, y, x, sqrtf(real[x] * real[x] + imaginary[x] * imaginary[x]));
}

/* Past a border a mosaic is mirrored: repeating it would bring in the wrong colour. */
PORTABLE int mirrored(int position, int side)
{
    if (position < 0)
        return LOWER(1, side - 1);
    return position < side ? position : HIGHER(side - 2, 0);
}

/* Bilinear. A row has green and one other colour, `own`; the rows next to it have `other`. */
PORTABLE void demosaic_row(const struct work *work, int y)
{
    const struct view *mosaic = &work->stage->in[0];
    const struct halo_line line = halo_line(work, 1);
    const uint8_t *above = view_at(mosaic, line.x, mirrored(y - 1, mosaic->height));
    const uint8_t *middle = view_at(mosaic, line.x, y);
    const uint8_t *below = view_at(mosaic, line.x, mirrored(y + 1, mosaic->height));
    float *centre = (float *)scratch_array(work, 0);
    float *around = (float *)scratch_array(work, 1);
    WITH_TYPE(
        type, mosaic->type, EACH (x, line.to_read) {
            centre[line.begin + x] = get(middle, x, type);
            around[line.begin + x] = get(above, x, type) + get(below, x, type);
        });
    row_sync();
    EACH (side, 2) {
        int at = side == 0 ? line.begin - 1 : line.end;
        int from = mirrored(work->left - 1 + at, mosaic->width) - (work->left - 1);
        if (at >= 0 && at < line.count) {
            centre[at] = centre[from];
            around[at] = around[from];
        }
    }
    row_sync();

    const bool is_red_row = y % 2 == work->stage->args.grid.y;
    const int own_parity = is_red_row ? work->stage->args.grid.x : 1 - work->stage->args.grid.x;
    const float whole = work->stage->args.grid.scale;
    const float half = whole / 2;
    const float quarter = whole / 4;
    PUT_ROW(work, is_red_row ? 0 : 2, y, x,
            either(((int)x & 1) == own_parity, centre[x + 1] * whole,
                   (centre[x] + centre[x + 2]) * half));
    PUT_ROW(work, 1, y, x,
            either(((int)x & 1) == own_parity,
                   (centre[x] + centre[x + 2] + around[x + 1]) * quarter, centre[x + 1] * whole));
    PUT_ROW(work, is_red_row ? 2 : 0, y, x,
            either(((int)x & 1) == own_parity, (around[x] + around[x + 2]) * quarter,
                   around[x + 1] * half));
}
