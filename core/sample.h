/* Reading and writing one sample as a float, which holds every sample type exactly. */
#pragma once

#include <string.h>

#include "core/format.h"

/* Floats this large have no fraction, so adding it rounds. Unlike rintf(), that always vectorises.
 */
#define NO_FRACTION 8388608.0f

/* `row` needs no alignment: a stride may be any number of bytes. */
PORTABLE float sample_load(const uint8_t *row, size_t index, enum sample_type type)
{
    if (type == SAMPLE_U8)
        return row[index];
    if (type == SAMPLE_U16) {
        uint16_t value;
        memcpy(&value, row + index * sizeof value, sizeof value);
        return value;
    }
    float value;
    memcpy(&value, row + index * sizeof value, sizeof value);
    return value;
}

/* For integer types, `value` must be whole and in range. */
PORTABLE void sample_store(uint8_t *row, size_t index, enum sample_type type, float value)
{
    if (type == SAMPLE_U8) {
        row[index] = (uint8_t)(int32_t)value;
    } else if (type == SAMPLE_U16) {
        uint16_t whole = (uint16_t)(int32_t)value;
        memcpy(row + index * sizeof whole, &whole, sizeof whole);
    } else {
        memcpy(row + index * sizeof value, &value, sizeof value);
    }
}

/* Saturates, and rounds to nearest with ties to even. Only the low 16 bits are the result. */
PORTABLE uint32_t sample_round(float value, float full_scale)
{
    value = value > 0 ? value : 0;
    value = (value < full_scale ? value : full_scale) + NO_FRACTION;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The same as a float; floats pass unchanged. */
PORTABLE float sample_quantise(float value, enum sample_type type, float full_scale)
{
    if (type == SAMPLE_F32)
        return value;
    value = value > 0 ? value : 0;
    value = value < full_scale ? value : full_scale;
    return (value + NO_FRACTION) - NO_FRACTION;
}
