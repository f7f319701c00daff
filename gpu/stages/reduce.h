/* Stages that gather over the mask. Floats are added in an order that the image's size fixes, and
 * only counts are added in whatever order they come; so every run and both engines agree. */
#pragma once

#include <math.h>

#include "gpu/stages/crew.h"

/* A tile of the moments stage always has this size, and gives one of these. */
#define MOMENTS_COLUMNS 256
#define MOMENTS_ROWS 32

struct moments {
    double sum;
    double squares;
    float least;
    float greatest;
    uint32_t count; /* whoever reads it sets it to 0, since a tile off the mask writes nothing */
    uint32_t unused;
};

PORTABLE bool is_finite(float value, enum sample_type type)
{
    return type != SAMPLE_F32 || fabsf(value) <= 3.4028235e38f;
}

struct moment_columns {
    double sum[MOMENTS_COLUMNS];
    double squares[MOMENTS_COLUMNS];
    float least[MOMENTS_COLUMNS];
    float greatest[MOMENTS_COLUMNS];
    uint32_t count[MOMENTS_COLUMNS];
};

#define COLUMN_MOMENTS(Value, lowest, highest, Sum, Squares, type)                              \
    EACH_PIECE_OF_TILE (column, MOMENTS_COLUMNS) {                                              \
        const int x = work->left + (int)column;                                                 \
        Sum sum[PIECE];                                                                         \
        Squares squares[PIECE];                                                                 \
        Value least[PIECE];                                                                     \
        Value greatest[PIECE];                                                                  \
        uint8_t count[PIECE];                                                                   \
        IN_PIECE (at) {                                                                         \
            sum[at] = 0;                                                                        \
            squares[at] = 0;                                                                    \
            least[at] = highest;                                                                \
            greatest[at] = lowest;                                                              \
            count[at] = 0;                                                                      \
        }                                                                                       \
        for (int y = work->top; x < work->right && y < work->bottom; y++) {                     \
            const uint32_t bits = mask_bits(mask_row(work, y), x / 32 * 32, shift_x) >> x % 32; \
            if (PIECE > 1 && !bits)                                                             \
                continue;                                                                       \
            const struct flags flags = flags_of(bits);                                          \
            const Value *row = (const Value *)view_at(&input, x, y);                            \
            IN_PIECE (at) {                                                                     \
                const Value value = row[at];                                                    \
                const bool counts = IS_SET(flags, at) & is_finite(value, type);                 \
                const Value counted = counts ? value : 0;                                       \
                const Value low = counts ? value : (highest);                                   \
                const Value high = counts ? value : (lowest);                                   \
                sum[at] += counted;                                                             \
                squares[at] += (Squares)counted * counted;                                      \
                least[at] = LOWER(least[at], low);                                              \
                greatest[at] = HIGHER(greatest[at], high);                                      \
                count[at] += counts;                                                            \
            }                                                                                   \
        }                                                                                       \
        IN_PIECE (at) {                                                                         \
            columns->sum[column + at] = sum[at];                                                \
            columns->squares[column + at] = squares[at];                                        \
            columns->least[column + at] = least[at];                                            \
            columns->greatest[column + at] = greatest[at];                                      \
            columns->count[column + at] = count[at];                                            \
        }                                                                                       \
    }

/* The stage's output has one for each tile. */
PORTABLE struct moments *moments_of_tile(const struct work *work)
{
    return (struct moments *)view_at(&work->stage->out[0], 0, work->top / MOMENTS_ROWS) +
           work->left / MOMENTS_COLUMNS;
}

PORTABLE void moments_tile(const struct work *work)
{
    struct moment_columns *columns = (struct moment_columns *)work->scratch;
    const struct view input = work->stage->in[0];
    const uint32_t shift_x = work->stage->mask.shift_x;
    if (input.type == SAMPLE_U8) {
        COLUMN_MOMENTS(uint8_t, 0, UINT8_MAX, uint16_t, int32_t, SAMPLE_U8)
    } else if (input.type == SAMPLE_U16) {
        COLUMN_MOMENTS(uint16_t, 0, UINT16_MAX, int32_t, double, SAMPLE_U16)
    } else {
        COLUMN_MOMENTS(float, -INFINITY, INFINITY, double, double, SAMPLE_F32)
    }
    for (int half = MOMENTS_COLUMNS / 2; half > 0; half /= 2) {
        tile_sync();
        EACH_OF_TILE (at, half) {
            columns->sum[at] += columns->sum[at + half];
            columns->squares[at] += columns->squares[at + half];
            columns->least[at] = LOWER(columns->least[at], columns->least[at + half]);
            columns->greatest[at] = HIGHER(columns->greatest[at], columns->greatest[at + half]);
            columns->count[at] += columns->count[at + half];
        }
    }
    EACH_OF_TILE (at, 1) {
        struct moments total = {columns->sum[at],      columns->squares[at], columns->least[at],
                                columns->greatest[at], columns->count[at],   0};
        *moments_of_tile(work) = total;
    }
}

/* The bins divide the format's values evenly; for floats, 0 to 1, with the rest in the end bins.
 * The output has the counts, as integers. */
PORTABLE void histogram_tile(const struct work *work)
{
    const struct view input = work->stage->in[0];
    const uint32_t bins = (uint32_t)work->stage->args.count;
    const uint32_t full_scale = (uint32_t)work->stage->full_scale;
    uint32_t *counts = (uint32_t *)work->scratch;
    uint16_t bins_of[PIECE];
    uint32_t depth = 0;
    while (full_scale >> depth)
        depth++;
    EACH_OF_TILE (bin, bins)
        counts[bin] = 0;
    tile_sync();
    WITH_TYPE(
        type, input.type, for (int y = work->top; y < work->bottom; y++) {
            const uint32_t *mask = mask_row(work, y);
            const uint8_t *row = view_at(&input, work->left, y);
            EACH_PIECE_OF_TILE (column, work_width(work)) {
                const int x = work->left + (int)column;
                uint32_t bits = mask_bits(mask, x / 32 * 32, work->stage->mask.shift_x) >> x % 32;
                if (PIECE > 1 && type == SAMPLE_U8 && bits == UINT32_MAX) {
                    IN_PIECE (at)
                        bins_of[at] = (uint16_t)(row[column + at] * bins >> 8);
                    for (int at = 0; at < PIECE; at++)
                        count_shared(&counts[bins_of[at]], 1u);
                    continue;
                }
                for (int at = 0; at < PIECE && bits >> at; at++) {
                    float value = get(row, column + at, type);
                    if (!(bits >> at & 1) || !is_finite(value, type))
                        continue;
                    uint32_t bin = type == SAMPLE_F32
                                       ? (uint32_t)(LOWER(HIGHER(value, 0.0f), 1.0f) * (double)bins)
                                       : GET_AS(uint32_t, row, column + at, type) * bins >> depth;
                    count_shared(&counts[LOWER(bin, bins - 1)], 1u);
                }
            }
        });
    tile_sync();
    uint32_t *totals = (uint32_t *)view_at(&work->stage->out[0], 0, 0);
    EACH_OF_TILE (bin, bins)
        if (counts[bin] > 0)
            count_shared(&totals[bin], counts[bin]);
}

/* Hands a finished histogram to the host, and empties it for the next frame. */
PORTABLE void drain_row(const struct work *work, int y)
{
    uint32_t *totals = (uint32_t *)view_at(&work->stage->in[0], work->left, y);
    uint32_t *output = (uint32_t *)view_at(&work->stage->out[0], work->left, y);
    EACH (bin, work_width(work)) {
        output[bin] = totals[bin];
        totals[bin] = 0;
    }
}

/* Adds the masked ones of `length` samples of a row to as many sums. */
PORTABLE void add_masked(float *sums, const uint8_t *samples, const uint32_t *mask, int x,
                         int length, enum sample_type type)
{
    for (int done = 0; done < length; done += STRETCH) {
        const uint32_t *words = mask + (x + done) / 32;
        uint32_t bits = (uint32_t)(((uint64_t)words[1] << 32 | words[0]) >> (x + done) % 32);
        if (bits == UINT32_MAX && length - done >= STRETCH)
            EACH (at, STRETCH)
                sums[done + at] += get(samples, done + at, type);
        else if (bits)
            EACH (at, LOWER(length - done, STRETCH))
                sums[done + at] +=
                    either(bits >> (uint32_t)at & 1, get(samples, done + at, type), 0);
    }
}

/* Output row y is the sum of `count` of the frame's pieces, each as long as that row. A GPU's
 * thread goes down a column, so that its loads overlap, and a CPU goes along the pieces. */
PORTABLE void fold_row(const struct work *work, int y)
{
    const struct view input = work->stage->in[0];
    const int size = work->stage->out[0].width;
    const int first = y * work->stage->args.count;
    const int end = LOWER(first + work->stage->args.count, input.width * input.height / size);
    const int columns = LOWER(work->right, size) - work->left;
    float *sums = (float *)view_at(&work->stage->out[0], work->left, y);
#ifdef __CUDACC__
    EACH (column, columns) {
        float sum = 0;
        SEVERAL_AT_ONCE
        for (int piece = first; piece < end; piece++) {
            const uint32_t place = piece * size + work->left + column;
            const int x = place % input.width;
            const float value = get(view_at(&input, 0, place / input.width), x, input.type);
            sum += either(mask_row(work, place / input.width)[x / 32] >> x % 32 & 1, value, 0);
        }
        sums[column] = sum;
    }
#else
    EACH (x, columns)
        sums[x] = 0;
    for (int piece = first; piece < end; piece++) {
        int x = (piece * size + work->left) % input.width;
        int row = (piece * size + work->left) / input.width;
        for (int done = 0; done < columns; done += input.width - x, x = 0, row++)
            WITH_TYPE(type, input.type,
                      add_masked(sums + done, view_at(&input, x, row), mask_row(work, row), x,
                                 LOWER(columns - done, input.width - x), type));
    }
#endif
}

/* A bit for each pixel that is not black in any input, for the host to find blobs in. */
PORTABLE void lit_row(const struct work *work, int y)
{
    const struct bound_stage *stage = work->stage;
    const uint32_t black = stage->args.lit.black;
    uint8_t *flags = (uint8_t *)scratch_array(work, 0);
    EACH (x, work_width(work))
        flags[x] = 0;
    for (int input = 0; input < stage->args.lit.inputs; input++) {
        const uint8_t *row = input_row(work, input, y);
        WITH_TYPE(type, stage->in[input].type,
                  EACH (x, work_width(work)) flags[x] |=
                  type == SAMPLE_F32 ? get(row, x, type) != 0
                                     : GET_AS(uint16_t, row, x, type) > (uint16_t)black);
    }
    row_sync();
    uint32_t *words = (uint32_t *)view_at(&stage->out[0], 0, y) + work->left / 32;
    EACH (word, work_width(work) / 32) {
        uint32_t bits = 0;
        for (int part = 0; part < 4; part++)
            bits |=
                (uint32_t)(((const uint64_t *)flags)[4 * word + part] * 0x0102040810204080 >> 56)
                << 8 * part;
        words[word] = bits;
    }
}
