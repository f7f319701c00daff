/* Every stage's code, for an engine to include. */
#pragma once

#include "gpu/stages/color.h"
#include "gpu/stages/filters.h"
#include "gpu/stages/median.h"
#include "gpu/stages/pack.h"
#include "gpu/stages/reduce.h"
#include "gpu/stages/resample.h"
#include "gpu/stages/sliding.h"
#include "gpu/stages/values.h"
