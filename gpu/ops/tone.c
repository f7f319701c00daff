/* `gamma` and `lut`. For integers both are a table with an entry for every value. */
#include <math.h>

#include "core/sample.h"
#include "gpu/ops/op.h"

typedef double curve(const void *params, const struct image_shape *shape, double value);

static void look_up(struct builder *builder, int table)
{
    struct picture *picture = &builder->picture;
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        if (!format_is_light(picture->shape.format, channel))
            continue;
        struct stage *stage = stage_over(builder, STAGE_lookup, picture->channel[channel], 0, 0);
        stage_read(stage, table, SAME_GRID, SAME_GRID);
        picture->channel[channel] = stage_write(builder, stage, picture->shape.format->sample);
    }
}

static bool tabulate(struct builder *builder, curve *function, const void *params)
{
    const struct image_shape *shape = &builder->picture.shape;
    int last = (int)shape->format->full_scale;
    int table = image_constant(builder, last + 1, 1, shape->format->sample);
    if (table == NO_IMAGE)
        return false;
    for (int value = 0; value <= last; value++) {
        double result = fmin(fmax(rint(function(params, shape, value)), 0), last);
        sample_store(image_data(builder, table, 0), value, shape->format->sample, (float)result);
    }
    look_up(builder, table);
    return true;
}

static double gamma_curve(const void *params, const struct image_shape *shape, double value)
{
    double black = image_black(shape).channel[0];
    double span = image_white(shape).channel[0] - black;
    return value <= black ? value
                          : black + span * pow((value - black) / span, 1 / *(const double *)params);
}

static bool build_gamma(const void *params, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    if (picture->shape.format->sample != SAMPLE_F32)
        return tabulate(builder, gamma_curve, params);
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        struct stage *stage = stage_over(builder, STAGE_power, picture->channel[channel], 0, 0);
        stage->args.number = (float)(1 / *(const double *)params);
        picture->channel[channel] = stage_write(builder, stage, SAMPLE_F32);
    }
    return true;
}

static double lut_curve(const void *params, const struct image_shape *shape, double value)
{
    const struct numbers *table = params;
    double place = value * (double)(table->count - 1) / shape->format->full_scale;
    size_t below = MIN((size_t)place, table->count - 2);
    return table->at[below] + (table->at[below + 1] - table->at[below]) * (place - (double)below);
}

static bool build_lut(const void *params, struct builder *builder)
{
    const struct numbers *entries = params;
    const struct format *format = builder->picture.shape.format;
    if (format->sample != SAMPLE_F32) {
        for (size_t index = 0; index < entries->count; index++)
            if (entries->at[index] < 0 || entries->at[index] > format->full_scale)
                return fail_at(builder->error, "table", "%g is outside the values of %s, 0 to %g",
                               entries->at[index], format->name, format->full_scale);
        return tabulate(builder, lut_curve, params);
    }
    int table = image_constant(builder, (int)entries->count + 1, 1, SAMPLE_F32);
    if (table == NO_IMAGE)
        return false;
    for (size_t index = 0; index <= entries->count; index++)
        ((float *)image_data(builder, table, 0))[index] =
            (float)entries->at[MIN(index, entries->count - 1)];
    look_up(builder, table);
    return true;
}

static const struct param gamma_params[] = {
    {"gamma", PARAM_NUMBER, 0, "Above 1 brightens", 0.01, 100, .required = true},
    {NULL},
};

static const struct param lut_params[] = {
    {"table", PARAM_NUMBERS, 0,
     "The results for evenly spaced values from 0 to full scale; those between are interpolated", 2,
     65536, .required = true},
    {NULL},
};

const struct op_class gamma_op = {
    {"gamma", "Raises each value, taken from black to white, to the power 1 / gamma.", gamma_params,
     sizeof(double), OP_LIGHT_ONLY | OP_COMPARES},
    .build = build_gamma,
};

const struct op_class lut_op = {
    {"lut", "Looks each value up in a table.", lut_params, sizeof(struct numbers),
     OP_LIGHT_ONLY | OP_COMPARES},
    .build = build_lut,
};
