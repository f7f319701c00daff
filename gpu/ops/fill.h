#pragma once

#include "core/base.h"

PORTABLE float fill_apply(float value, float color, float unused_b, float unused_c)
{
    (void)value;
    (void)unused_b;
    (void)unused_c;
    return color;
}
