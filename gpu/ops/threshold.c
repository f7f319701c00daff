#include <math.h>

#include "gpu/ops/op.h"

struct threshold {
    double level;
};

static const struct param params[] = {
    {"level", PARAM_NUMBER, offsetof(struct threshold, level), "In the format's own values", -1e30,
     1e30, .required = true},
    {NULL},
};

static bool lower(const void *own, const struct image_shape *shape, struct point_step *step,
                  struct error *error)
{
    const struct format *format = shape->format;
    double level = ((const struct threshold *)own)->level;
    if (format->sample != SAMPLE_F32) {
        if (level < 0 || level > format->full_scale)
            return fail_at(error, "level", "%g is outside the values of %s, 0 to %g", level,
                           format->name, format->full_scale);
        level = floor(level); /* or narrowing it to a float could round it up to a whole value */
    }
    step->code = POINT_threshold;
    for (unsigned channel = 0; channel < format->channels; channel++)
        step->a.channel[channel] = (float)level;
    step->b = image_black(shape);
    step->c = image_white(shape);
    return true;
}

const struct op_class threshold_op = {
    {"threshold",
     "White above the level, else black. YUV goes by luma and loses its colour; RGB goes channel "
     "by channel.",
     params, sizeof(struct threshold), OP_COMPARES},
    lower,
};
