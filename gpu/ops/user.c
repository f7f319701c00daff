/* The table rows of users' own ops. */
#include "core/params.h"

#define USER_OP_CLASS(name, help, ...)      \
    static const char name##_help[] = help; \
    static const struct param name##_params[] = {__VA_ARGS__};

#include "gpu/ops/op.h"

UNUSED PORTABLE bool lower(enum point_code code, const double *params,
                           const struct image_shape *shape, struct point_step *step)
{
    step->code = code;
    for (unsigned channel = 0; channel < shape->format->channels; channel++) {
        step->a.channel[channel] = (float)params[0];
        step->b.channel[channel] = (float)params[1];
        step->c.channel[channel] = (float)params[2];
        step->d.channel[channel] =
            format_is_light(shape->format, channel) ? image_white(shape).channel[0] : 0;
    }
    return true;
}

#define DEFINE_OP(name)                                                                   \
    static bool name##_lower(const void *params, const struct image_shape *shape,         \
                             struct point_step *step, UNUSED struct error *error)         \
    {                                                                                     \
        return lower(POINT_##name, params, shape, step);                                  \
    }                                                                                     \
    const struct op_class name##_op = {                                                   \
        {#name, name##_help, name##_params, USER_PARAMS * sizeof(double), OP_LIGHT_ONLY}, \
        name##_lower};

USER_OPS(DEFINE_OP)
