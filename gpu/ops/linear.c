#include "gpu/ops/op.h"

struct linear {
    double gain;
    double offset;
};

static const struct param params[] = {
    {"gain", PARAM_NUMBER, offsetof(struct linear, gain), "Multiplies each value", -1e30, 1e30,
     .preset = 1},
    {"offset", PARAM_NUMBER, offsetof(struct linear, offset), "Is then added", -1e30, 1e30},
    {NULL},
};

static bool lower(const void *own, const struct image_shape *shape, struct point_step *step,
                  UNUSED struct error *error)
{
    const struct linear *linear = own;
    step->code = POINT_linear;
    for (unsigned channel = 0; channel < shape->format->channels; channel++) {
        bool is_light = format_is_light(shape->format, channel);
        bool is_imaginary = shape->format->model == MODEL_COMPLEX && channel == 1;
        step->a.channel[channel] = is_light ? (float)linear->gain : 1;
        step->b.channel[channel] = is_light && !is_imaginary ? (float)linear->offset : 0;
    }
    return true;
}

const struct op_class linear_op = {
    {"linear", "value * gain + offset, on each channel.", params, sizeof(struct linear),
     OP_LIGHT_ONLY},
    lower,
};
