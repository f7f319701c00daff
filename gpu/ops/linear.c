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
                  struct error *error)
{
    (void)error;
    const struct linear *linear = own;
    step->code = POINT_linear;
    for (unsigned channel = 0; channel < shape->format->channels; channel++) {
        bool is_chroma = format_is_chroma(shape->format, channel);
        step->a.channel[channel] = is_chroma ? 1 : (float)linear->gain;
        step->b.channel[channel] = is_chroma ? 0 : (float)linear->offset;
    }
    return true;
}

const struct op_class linear_op = {
    {"linear", "value * gain + offset, on each channel. In YUV it changes luma alone.", params,
     sizeof(struct linear)},
    lower,
};
