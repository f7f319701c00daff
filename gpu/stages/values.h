/* Stages in which a sample's result depends on its own place alone. */
#pragma once

#include <math.h>

#include "gpu/stages/crew.h"

#define POINT_ROW_CASE(name)                                                      \
    case POINT_##name:                                                            \
        PUT_ROW_ALIKE(work, y, x, name##_apply(get(input, x, type), a, b, c, d)); \
        break;

PORTABLE void point_row(const struct work *work, int y)
{
    const uint8_t *input = input_row(work, 0, y);
    const union stage_args *args = &work->stage->args;
    const float a = args->point.a;
    const float b = args->point.b;
    const float c = args->point.c;
    const float d = args->point.d;
    switch (args->point.code) {
        POINT_OPS(POINT_ROW_CASE)
    }
}

/* The second input is the table. For integers it has an entry for every value. For floats its
 * entries are spread from 0 to 1, and it has its last one twice. */
PORTABLE void lookup_row(const struct work *work, int y)
{
    const uint8_t *input = input_row(work, 0, y);
    const uint8_t *table = view_at(&work->stage->in[1], 0, 0);
    uint8_t *output = view_at(&work->stage->out[0], work->left, y);
    const int last = work->stage->in[1].width - 1;
    if (work->stage->in[0].type == SAMPLE_U8) {
        for (int x = 0; x < work_width(work); x += STRETCH)
            EACH (at, STRETCH)
                output[x + at] = table[input[x + at]];
    } else if (work->stage->in[0].type == SAMPLE_U16) {
        EACH (x, work_width(work))
            ((uint16_t *)output)[x] =
                ((const uint16_t *)table)[LOWER(((const uint16_t *)input)[x], last)];
    } else {
        EACH (x, work_width(work)) {
            float place = LOWER(HIGHER(((const float *)input)[x], 0.0f), 1.0f) * (float)(last - 1);
            const float *pair = (const float *)table + (int)place;
            ((float *)output)[x] = pair[0] + (pair[1] - pair[0]) * (place - (float)(int)place);
        }
    }
}

PORTABLE float float_of_bits(int32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* For a normal, positive value. The engines' own powf() differ in the last digit, which a later
 * conversion to integers would show. These are the series of atanh and of exp. */
PORTABLE float power_of(float value, float exponent)
{
    const int32_t root_half = 0x3f3504f3;
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    int32_t octaves = (int32_t)((uint32_t)bits - root_half) >> 23;
    float near_one = float_of_bits((int32_t)((uint32_t)bits - ((uint32_t)octaves << 23)));
    float ratio = (near_one - 1) / (near_one + 1);
    float square = ratio * ratio;
    float series = 1 + square * (1 / 3.0f + square * (1 / 5.0f + square * (1 / 7.0f)));
    float power = exponent * ((float)octaves + 2.8853900818f * ratio * series);
    power = LOWER(HIGHER(power, -126.0f), 127.0f);
    int32_t whole = (int32_t)(power + 128.5f) - 128;
    float rest = (power - (float)whole) * 0.6931471806f;
    float tail = 1 / 6.0f + rest * (1 / 24.0f + rest * (1 / 120.0f + rest * (1 / 720.0f)));
    return (1 + rest * (1 + rest * (0.5f + rest * tail))) * float_of_bits((whole + 127) << 23);
}

/* Floats only. What is not above black, or not finite, stays as it is. */
PORTABLE void power_row(const struct work *work, int y)
{
    const float *input = (const float *)input_row(work, 0, y);
    float *output = (float *)view_at(&work->stage->out[0], work->left, y);
    const float exponent = work->stage->args.number;
    EACH (x, work_width(work)) {
        float value = input[x];
        float raised = power_of(value, exponent);
        output[x] = either((value > 1e-37f) & (value < 3e38f), raised, value);
    }
}

/* The other inputs are each pixel's dark level and gain. */
PORTABLE void flatfield_row(const struct work *work, int y)
{
    const uint8_t *input = input_row(work, 0, y);
    const float *dark = (const float *)input_row(work, 1, y);
    const float *gain = (const float *)input_row(work, 2, y);
    const float black = work->stage->args.number;
    PUT_ROW_ALIKE(work, y, x, (get(input, x, type) - dark[x]) * gain[x] + black);
}

/* The other inputs are its memory: the last frames, one below the other, and their sum. That sum
 * is exact for integers. For floats it would drift, and keep a NaN for ever, so it is made anew. */
PORTABLE void average_row(const struct work *work, int y)
{
    const struct bound_stage *stage = work->stage;
    const int frames = stage->args.count;
    const int height = stage->in[0].height;
    const int known = (int)LOWER(work->frame->number + 1, (uint64_t)frames);
    const uint8_t *input = input_row(work, 0, y);
    uint8_t *oldest =
        view_at(&stage->in[1], work->left, y + (int)(work->frame->number % frames) * height);
    float *sums = (float *)view_at(&stage->in[2], work->left, y);
    WITH_TYPE(
        type, stage->in[0].type, EACH (x, work_width(work)) {
            float value = get(input, x, type);
            sums[x] = type == SAMPLE_F32 ? 0 : sums[x] - get(oldest, x, type) + value;
            put(oldest, x, type, value, 65535);
        });
    for (int frame = 0; stage->in[0].type == SAMPLE_F32 && frame < known; frame++) {
        const float *earlier = (const float *)input_row(work, 1, y + frame * height);
        EACH (x, work_width(work))
            sums[x] += earlier[x];
    }
    PUT_ROW(work, 0, y, x, sums[x] / (float)known);
}

/* For `within_mask`: the values with 0 outside the mask, and the mask as 1 and 0. */
PORTABLE void under_mask_row(const struct work *work, int y)
{
    const uint32_t *mask = mask_row(work, y);
    uint8_t *weights = view_at(&work->stage->out[1], work->left, y);
    const uint8_t *input = input_row(work, 0, y);
    for (int x = 0; x < work_width(work); x += STRETCH) {
        struct flags flags = flags_of(mask_bits(mask, work->left + x, work->stage->mask.shift_x));
        EACH (at, STRETCH)
            weights[x + at] = IS_SET(flags, at);
    }
    PUT_ROW_ALIKE(work, y, x, either(weights[x], get(input, x, type), 0));
}

/* Weighted sums over their weights; black where there is no weight. */
PORTABLE void ratio_row(const struct work *work, int y)
{
    const float *sums = (const float *)input_row(work, 0, y);
    const float *weights = (const float *)input_row(work, 1, y);
    const float black = work->stage->args.number;
    PUT_ROW(work, 0, y, x, either(weights[x] > 0, sums[x] / weights[x], black));
}
