#pragma once

#include "core/base.h"

PORTABLE float fill_apply(UNUSED float value, float color, UNUSED float b, UNUSED float c,
                          UNUSED float d)
{
    return color;
}
