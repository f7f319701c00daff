#include "gpu/ops/windows.h"

static bool build(UNUSED const void *params, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        if (!format_is_light(picture->shape.format, channel))
            continue;
        struct stage *stage = stage_over(builder, STAGE_sobel, picture->channel[channel], 1, 1);
        stage_use_scratch(stage, 2, sizeof(float));
        picture->channel[channel] = stage_write(builder, stage, picture->shape.format->sample);
    }
    return drop_color(builder);
}

const struct op_class sobel_op = {
    {"sobel", "The length of the gradient by Sobel's 3x3 kernels, unscaled. YUV loses its colour.",
     .traits = OP_MIXES | OP_COMPARES},
    .build = build,
};
