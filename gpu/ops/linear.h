#pragma once

#include "core/base.h"

/* Both engines are built without fused multiply-add, which would round differently. */
PORTABLE float linear_apply(float value, float gain, float offset, UNUSED float c, UNUSED float d)
{
    return value * gain + offset;
}
