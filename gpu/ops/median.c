#include "gpu/ops/windows.h"

static const struct param params[] = {
    {"radius", PARAM_INTEGER, 0,
     "The window is a square of 2 * radius + 1. Above 2 it is much slower", 1, MAX_MEDIAN_RADIUS,
     .preset = 1},
    {NULL},
};

static bool build(const void *own, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    enum sample_type type = picture->shape.format->sample;
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        int radius = channel_radius(builder, channel, 0, *(const int *)own);
        enum stage_kind kind = radius == 1   ? STAGE_median3
                               : radius == 2 ? STAGE_median5
                                             : STAGE_median_wide;
        struct stage *stage = stage_over(builder, kind, picture->channel[channel], radius, radius);
        stage->args.window = (struct window_args){radius, radius};
        stage_use_scratch(stage, 2 * radius + 1, (int)type);
        picture->channel[channel] = stage_write(builder, stage, type);
    }
    return true;
}

const struct op_class median_op = {
    {"median", "The median of a window.", params, sizeof(int), OP_MIXES | OP_COMPARES},
    .build = build,
};
