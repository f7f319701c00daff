#pragma once

#include "core/base.h"

PORTABLE float threshold_apply(float value, float level, float black, float white, UNUSED float d)
{
    return value > level ? white : black;
}
