/* Box sums, minima and maxima over a window. */
#pragma once

#include <math.h>

#include "gpu/stages/crew.h"

#define SUM_OF(first, second) ((first) + (second))

#define PICK(which, ...) which(__VA_ARGS__)
#define FIRST(a, b, c, d, e) a
#define SECOND(a, b, c, d, e) b
#define THIRD(a, b, c, d, e) c
#define FOURTH(a, b, c, d, e) d
#define FIFTH(a, b, c, d, e) e

/* clang-format off */
#define INSTANCE sum_u16, uint16_t, SUM_OF, 0, (input->type == SAMPLE_U8 ? SAMPLE_U8 : SAMPLE_U16)
#include "gpu/stages/sliding_template.h"
#define INSTANCE sum_u32, uint32_t, SUM_OF, 0, input->type
#include "gpu/stages/sliding_template.h"
#define INSTANCE sum_f32, float, SUM_OF, 0, input->type
#include "gpu/stages/sliding_template.h"
#define INSTANCE min_u8, uint8_t, LOWER, UINT8_MAX, SAMPLE_U8
#include "gpu/stages/sliding_template.h"
#define INSTANCE max_u8, uint8_t, HIGHER, 0, SAMPLE_U8
#include "gpu/stages/sliding_template.h"
#define INSTANCE min_u16, uint16_t, LOWER, UINT16_MAX, SAMPLE_U16
#include "gpu/stages/sliding_template.h"
#define INSTANCE max_u16, uint16_t, HIGHER, 0, SAMPLE_U16
#include "gpu/stages/sliding_template.h"
#define INSTANCE min_f32, float, LOWER, INFINITY, SAMPLE_F32
#include "gpu/stages/sliding_template.h"
#define INSTANCE max_f32, float, HIGHER, (-INFINITY), SAMPLE_F32
#include "gpu/stages/sliding_template.h"
/* clang-format on */

/* The results of a box, from its sums. A threshold's second input is the picture itself. */
#define FINISH_BOX(sums)                                                                           \
    do {                                                                                           \
        if (window.result == BOX_THRESHOLD) {                                                      \
            const uint8_t *own = input_row(work, 1, y);                                            \
            uint8_t *output = view_at(&work->stage->out[0], work->left, y);                        \
            WITH_TYPE(                                                                             \
                type, work->stage->in[1].type, EACH (x, work_width(work)) {                        \
                    bool is_above = (get(own, x, type) + window.offset) * area > (float)(sums)[x]; \
                    put(output, x, type, is_above ? window.white : window.black, 65535);           \
                });                                                                                \
        } else {                                                                                   \
            PUT_ROW(work, 0, y, x, (float)(sums)[x] * scale);                                      \
        }                                                                                          \
    } while (0)

/* Integers are summed as integers, in the narrowest type that holds the sum. */
PORTABLE void box_row(const struct work *work, int y)
{
    const struct window_args window = work->stage->args.window;
    const float area = (float)window.area;
    const float scale = window.result == BOX_MEAN ? 1 / area : 1;
    if (window.greatest_sum == 0) {
        const float *sums = slide_sum_f32(work, y);
        FINISH_BOX(sums);
    } else if (window.greatest_sum <= UINT16_MAX) {
        const uint16_t *sums = slide_sum_u16(work, y);
        FINISH_BOX(sums);
    } else {
        const uint32_t *sums = slide_sum_u32(work, y);
        /* A float has too few digits to round the mean of a larger sum correctly. */
        const double exact_scale = 1 / (double)window.area;
        if (window.greatest_sum < 1 << 21)
            FINISH_BOX((const int32_t *)sums);
        else if (window.result == BOX_MEAN)
            PUT_ROW(work, 0, y, x,
                    (float)(int32_t)(((double)(int32_t)(sums[x] ^ 1u << 31) + 2147483648.0) *
                                         exact_scale +
                                     0.5));
        else
            FINISH_BOX(sums);
    }
}

#define EXTREME_ROW(Type, slide)               \
    do {                                       \
        const Type *extremes = slide(work, y); \
        EACH (x, work_width(work))             \
            ((Type *)output)[x] = extremes[x]; \
    } while (0)

#define EXTREME_STAGES(row_function, tile_function, which)              \
    PORTABLE void row_function(const struct work *work, int y)          \
    {                                                                   \
        uint8_t *output = view_at(&work->stage->out[0], work->left, y); \
        if (work->stage->in[0].type == SAMPLE_U8)                       \
            EXTREME_ROW(uint8_t, slide_##which##_u8);                   \
        else if (work->stage->in[0].type == SAMPLE_U16)                 \
            EXTREME_ROW(uint16_t, slide_##which##_u16);                 \
        else                                                            \
            EXTREME_ROW(float, slide_##which##_f32);                    \
    }                                                                   \
                                                                        \
    PORTABLE void tile_function(const struct work *work)                \
    {                                                                   \
        if (work->stage->in[0].type == SAMPLE_U8)                       \
            columns_##which##_u8(work, SAMPLE_U8);                      \
        else if (work->stage->in[0].type == SAMPLE_U16)                 \
            columns_##which##_u16(work, SAMPLE_U16);                    \
        else                                                            \
            columns_##which##_f32(work, SAMPLE_F32);                    \
    }

EXTREME_STAGES(erode_row, column_minima_tile, min)
EXTREME_STAGES(dilate_row, column_maxima_tile, max)

/* At the greatest radius, bytes sum within 16 bits, and 16-bit samples within a float's 24. */
PORTABLE void column_sums_tile(const struct work *work)
{
    if (work->stage->in[0].type == SAMPLE_U8)
        columns_sum_u16(work, SAMPLE_U8);
    else if (work->stage->in[0].type == SAMPLE_U16)
        columns_sum_f32(work, SAMPLE_U16);
    else
        columns_sum_f32(work, SAMPLE_F32);
}
