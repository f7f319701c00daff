#include "gpu/ops/op.h"

struct fill {
    struct numbers color;
};

static const struct param params[] = {
    {"color", PARAM_COLOR, offsetof(struct fill, color),
     "A grey level, or [R, G, B] or [Y, Cb, Cr], in the format's own values", .unset = "black"},
    {NULL},
};

static bool lower(const void *own, const struct image_shape *shape, struct point_step *step,
                  struct error *error)
{
    const struct format *format = shape->format;
    struct numbers color = ((const struct fill *)own)->color;
    if (color.count > 1 && color.count != format->channels &&
        color.count != MIN(format->channels, ALPHA_CHANNEL))
        return fail_at(error, "color",
                       "has %zu values, but %s takes one, or one for each of its %u channels",
                       color.count, format->name, format->channels);
    step->code = POINT_fill;
    step->a = image_black(shape);
    for (unsigned channel = 0; color.count > 0 && channel < format->channels; channel++) {
        bool takes_grey = format_is_light(format, channel) && format->model != MODEL_COMPLEX;
        if (channel >= color.count && !(color.count == 1 && takes_grey))
            continue;
        double value = color.at[color.count == 1 ? 0 : channel];
        if (format->sample != SAMPLE_F32 && (value < 0 || value > format->full_scale))
            return fail_at(error, "color", "%g is outside the values of %s, 0 to %g", value,
                           format->name, format->full_scale);
        step->a.channel[channel] = (float)value;
    }
    return true;
}

const struct op_class fill_op = {
    {"fill", "Paints one colour.", params, sizeof(struct fill), OP_IGNORES_INPUT},
    lower,
};
