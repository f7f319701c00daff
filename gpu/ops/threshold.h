#pragma once

#include "core/base.h"

PORTABLE float threshold_apply(float value, float level, float black, float white)
{
    return value > level ? white : black;
}
