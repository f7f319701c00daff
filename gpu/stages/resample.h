/* Stages whose output has another grid than their input. */
#pragma once

#include "gpu/stages/crew.h"

PORTABLE void shift_row(const struct work *work, int y)
{
    const struct bound_stage *stage = work->stage;
    const uint8_t *input =
        view_at(&stage->in[0], work->left + stage->args.grid.x, y + stage->args.grid.y);
    uint8_t *output = view_at(&stage->out[0], work->left, y);
    EACH (byte, work_width(work) * stage->in[0].type)
        output[byte] = input[byte];
}

/* Thousands of small terms added to one float would drift by whole levels, so a long sum is set
 * aside every so often, into the second scratch array, and taken back before its last term. */
PORTABLE void bank_sums(const struct work *work, int tap)
{
    enum {
        TAPS_A_PART = 64
    };
    const int taps = work->stage->args.resample.taps;
    float *sums = (float *)scratch_array(work, 0);
    float *bank = (float *)scratch_array(work, 1);
    if (tap > 0 && tap % TAPS_A_PART == 0) {
        EACH (x, work_width(work)) {
            bank[x] = either(tap == TAPS_A_PART, sums[x], bank[x] + sums[x]);
            sums[x] = 0;
        }
    }
    if (tap >= TAPS_A_PART && tap + 1 == taps)
        EACH (x, work_width(work))
            sums[x] += bank[x];
}

/* For both of these, the other inputs have a row for each tap and a column for each output: the
 * source's index, as an integer, and its weight. */
PORTABLE void resample_x_row(const struct work *work, int y)
{
    const struct resample_args args = work->stage->args.resample;
    const uint8_t *input = view_at(&work->stage->in[0], 0, y);
    float *sums = (float *)scratch_array(work, 0);
    for (int tap = 0; tap < args.taps; tap++) {
        bank_sums(work, tap);
        const int32_t *sources = (const int32_t *)input_row(work, 1, tap);
        const float *weights = (const float *)input_row(work, 2, tap);
        WITH_TYPE(type, work->stage->in[0].type, {
            if (tap == 0)
                EACH (x, work_width(work))
                    sums[x] = weights[x] * get(input, sources[x], type);
            else
                EACH (x, work_width(work))
                    sums[x] += weights[x] * get(input, sources[x], type);
        });
    }
    const int first = args.first - work->left;
    const int end = args.end - work->left;
    PUT_ROW(work, 0, y, x, either(((int)x >= first) & ((int)x < end), sums[x], args.black));
}

PORTABLE void resample_y_row(const struct work *work, int y)
{
    const struct bound_stage *stage = work->stage;
    const struct resample_args args = stage->args.resample;
    if (y < args.first || y >= args.end) {
        PUT_ROW(work, 0, y, x, args.black);
        return;
    }
    float *sums = (float *)scratch_array(work, 0);
    for (int tap = 0; tap < args.taps; tap++) {
        bank_sums(work, tap);
        const uint8_t *input = input_row(work, 0, *(const int32_t *)view_at(&stage->in[1], y, tap));
        const float weight = *(const float *)view_at(&stage->in[2], y, tap);
        WITH_TYPE(type, stage->in[0].type, {
            if (args.taps == 1)
                PUT_ROW(work, 0, y, x, weight * get(input, x, type));
            else if (tap == 0)
                EACH (x, work_width(work))
                    sums[x] = weight * get(input, x, type);
            else if (tap + 1 < args.taps)
                EACH (x, work_width(work))
                    sums[x] += weight * get(input, x, type);
            else
                PUT_ROW(work, 0, y, x, sums[x] + weight * get(input, x, type));
        });
    }
}

/* How many of the input's rows or columns are in a block; the last may have fewer. */
PORTABLE int block_side(int block, int side, int available)
{
    return LOWER(side, available - block * side);
}

#define SUM_ROWS(Sum, type)                                                                \
    EACH_SWATHE (column, width) {                                                          \
        Sum sums[SWATHE];                                                                  \
        IN_SWATHE (at, width)                                                              \
            sums[at] = 0;                                                                  \
        SEVERAL_AT_ONCE                                                                    \
        for (int row = 0; row < rows; row++) {                                             \
            const uint8_t *samples = view_at(&input, work->left + (int)column, top + row); \
            IN_SWATHE (at, width)                                                          \
                sums[at] += GET_AS(Sum, samples, at, type);                                \
        }                                                                                  \
        IN_SWATHE (at, width)                                                              \
            ((Sum *)output)[column + at] = sums[at];                                       \
    }

/* Sums blocks of rows: bytes into 16 bits, and the rest into floats. */
PORTABLE void sum_rows_row(const struct work *work, int y)
{
    const struct view input = work->stage->in[0];
    const int width = work_width(work);
    const int top = y * work->stage->args.grid.y;
    const int rows = block_side(y, work->stage->args.grid.y, input.height);
    uint8_t *output = view_at(&work->stage->out[0], work->left, y);
    if (input.type == SAMPLE_U8) {
        SUM_ROWS(uint16_t, SAMPLE_U8)
    } else if (input.type == SAMPLE_U16) {
        SUM_ROWS(float, SAMPLE_U16)
    } else {
        SUM_ROWS(float, SAMPLE_F32)
    }
}

PORTABLE float sum_across(const uint8_t *input, ptrdiff_t block, int side, enum sample_type type)
{
    float sum = get(input, block * side, type) + get(input, block * side + 1, type);
    sum += side > 2 ? get(input, block * side + 2, type) : 0;
    return side > 3 ? sum + get(input, block * side + 3, type) : sum;
}

/* Of whole blocks, whose sums a float holds with digits to spare. A constant side vectorises. */
PORTABLE void small_means(const struct work *work, int y, const uint8_t *input, int side, int rows)
{
    const float area = (float)(side * rows);
    /* The input has no room for the blocks of a whole last stretch. */
    struct work within = *work;
    within.right = LOWER(work->right, work->stage->out[0].width);
    WITH_TYPE(from, work->stage->in[0].type,
              PUT_ROW(&within, 0, y, x, sum_across(input, x, side, from) / area));
}

/* Finishes what sum_rows_row() began. Doubles hold any block's sum of integers exactly. */
PORTABLE void block_mean_row(const struct work *work, int y)
{
    const struct bound_stage *stage = work->stage;
    const int side = stage->args.grid.x;
    const int rows = block_side(y, stage->args.grid.y, stage->args.grid.source_rows);
    const int width = stage->in[0].width;
    const uint8_t *input = view_at(&stage->in[0], work->left * side, y);
    if (side > 1 && side <= 4 && rows <= 4 && stage->out[0].width * side <= width) {
        if (side == 2)
            small_means(work, y, input, 2, rows);
        else if (side == 3)
            small_means(work, y, input, 3, rows);
        else
            small_means(work, y, input, 4, rows);
        return;
    }
    const struct view *output = &stage->out[0];
    uint8_t *means = view_at(output, work->left, y);
    EACH (x, LOWER(work->right, output->width) - work->left) {
        const int columns = block_side(work->left + (int)x, side, width);
        uint32_t whole = 0;
        double sum = 0;
        for (int column = 0; stage->in[0].type == SAMPLE_U16 && column < columns; column++)
            whole += ((const uint16_t *)input)[x * side + column];
        for (int column = 0; stage->in[0].type == SAMPLE_F32 && column < columns; column++)
            sum += ((const float *)input)[x * side + column];
        const double no_fraction = output->type == SAMPLE_F32 ? 0 : 4503599627370496.0;
        double mean = ((sum + whole) / (columns * rows) + no_fraction) - no_fraction;
        put(means, x, output->type, (float)mean, stage->full_scale);
    }
}
