/* What the ops with a window share. */
#pragma once

#include "gpu/ops/op.h"

/* Filters one of a channel's images into one of `type`: a mean, or with `is_sum` any multiple of
 * it. NO_IMAGE if memory runs out. */
typedef int smoother(struct builder *builder, const void *params, unsigned channel, int input,
                     enum sample_type type, bool is_sum);

/* Smooths every channel, from all pixels or from the masked ones alone. */
bool smooth_picture(struct builder *builder, smoother *smooth, const void *params,
                    bool within_mask);

/* A radius in pixels, in a channel's own samples. */
static inline int channel_radius(const struct builder *builder, unsigned channel, int axis,
                                 int radius)
{
    return (int)divide_up(radius, channel_step(builder->picture.shape.format, channel, axis));
}

/* For ops that give brightness alone: sets chroma and alpha as in black. */
bool drop_color(struct builder *builder);

#define WITHIN_MASK_PARAM(type)                                 \
    {                                                           \
        "within_mask", PARAM_BOOL, offsetof(type, within_mask), \
            "Average only the pixels that are in the mask"      \
    }
