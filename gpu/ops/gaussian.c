#include <math.h>

#include "gpu/ops/windows.h"

struct gaussian {
    double sigma;
    bool within_mask;
};

static const struct param params[] = {
    {"sigma", PARAM_NUMBER, offsetof(struct gaussian, sigma),
     "In pixels. The window reaches four times as far", 0.1, 31, .preset = 1},
    WITHIN_MASK_PARAM(struct gaussian),
    {NULL},
};

/* From the middle outward. */
static int make_weights(struct builder *builder, double sigma, int radius)
{
    int image = image_constant(builder, radius + 1, 1, SAMPLE_F32);
    if (image == NO_IMAGE)
        return NO_IMAGE;
    double total = 0;
    for (int distance = -radius; distance <= radius; distance++)
        total += exp(-distance * distance / (2 * sigma * sigma));
    for (int distance = 0; distance <= radius; distance++)
        ((float *)image_data(builder, image, 0))[distance] =
            (float)(exp(-distance * distance / (2 * sigma * sigma)) / total);
    return image;
}

static int smooth(struct builder *builder, const void *own, unsigned channel, int input,
                  enum sample_type type, UNUSED bool is_sum)
{
    int radii[2];
    int weights[2];
    for (int axis = 0; axis < 2; axis++) {
        double sigma = ((const struct gaussian *)own)->sigma /
                       channel_step(builder->picture.shape.format, channel, axis);
        radii[axis] = (int)lround(4 * sigma);
        weights[axis] = make_weights(builder, sigma, radii[axis]);
        if (weights[axis] == NO_IMAGE)
            return NO_IMAGE;
    }
    struct stage *stage = stage_over(builder, STAGE_gaussian, input, radii[0], radii[1]);
    stage_read(stage, weights[0], SAME_GRID, SAME_GRID);
    stage_read(stage, weights[1], SAME_GRID, SAME_GRID);
    stage->args.window = (struct window_args){radii[0], radii[1]};
    stage_use_scratch(stage, 2, sizeof(float));
    return stage_write(builder, stage, type);
}

static bool build(const void *own, struct builder *builder)
{
    return smooth_picture(builder, smooth, own, ((const struct gaussian *)own)->within_mask);
}

const struct op_class gaussian_op = {
    {"gaussian", "A Gaussian blur.", params, sizeof(struct gaussian), OP_MIXES},
    .build = build,
};
