/* What a user's own op is written with; docs/ops.md has an example. `make OPS=DIR` includes each
 * DIR/NAME.c here, wherever the arithmetic of point ops is needed, and once more in user.c. */
#pragma once

#include <math.h>

#include "core/base.h"

#define USER_PARAMS 3

/* Parameter `index`, from 0, as a number from `min` to `max`. */
#define USER_PARAM(index, name, help, min, max, preset_value)                                  \
    {                                                                                          \
        name, PARAM_NUMBER, (index) * sizeof(double), help, min, max, .preset = (preset_value) \
    }

/* Follows NAME_value(value, white, params). A step's `d` is white, or 0 to spare the channel. */
#define USER_OP(name, ...)                                                       \
    PORTABLE float name##_apply(float value, float a, float b, float c, float d) \
    {                                                                            \
        const float params[USER_PARAMS] = {a, b, c};                             \
        float result = name##_value(value, d, params);                           \
        return d > 0 ? result : value;                                           \
    }                                                                            \
    USER_OP_CLASS(name, __VA_ARGS__, {NULL})

#ifndef USER_OP_CLASS
#define USER_OP_CLASS(name, ...)
#endif

/* The Makefile writes this: it includes the files, and defines USER_OPS(X).
 * An op need not use `white` or `params`. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "user_ops.h"
#pragma GCC diagnostic pop
