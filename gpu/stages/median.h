#pragma once

#include "gpu/stages/crew.h"

#ifdef __CUDACC__
#define WHOLLY UNROLL
#else
#define WHOLLY _Pragma("GCC unroll 8")
#endif

#define VALUE uint8_t
#define KEY uint8_t
#include "gpu/stages/median_template.h"

#define VALUE uint16_t
#define KEY uint16_t
#include "gpu/stages/median_template.h"

#define VALUE float
#define KEY uint32_t
#include "gpu/stages/median_template.h"

#define MEDIAN_STAGE(name)                                   \
    PORTABLE void name##_row(const struct work *work, int y) \
    {                                                        \
        if (work->stage->in[0].type == SAMPLE_U8)            \
            name##_uint8_t(work, y);                         \
        else if (work->stage->in[0].type == SAMPLE_U16)      \
            name##_uint16_t(work, y);                        \
        else                                                 \
            name##_float(work, y);                           \
    }

MEDIAN_STAGE(median3)
MEDIAN_STAGE(median5)
MEDIAN_STAGE(median_wide)
