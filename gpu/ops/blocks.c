/* `bin` and `pixelate`. */
#include "gpu/ops/op.h"
#include "gpu/ops/resampling.h"

static bool build_bin(const void *own, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    int factor = *(const int *)own;
    struct image_shape shape = picture->shape;
    shape.width /= (uint32_t)factor;
    shape.height /= (uint32_t)factor;
    if (shape.width == 0 || shape.height == 0)
        return fail_at(builder->error, "factor", "is larger than the %ux%u frame",
                       picture->shape.width, picture->shape.height);
    for (unsigned channel = 0; channel < shape.format->channels; channel++) {
        int size[] = {(int)divide_up(shape.width, channel_step(shape.format, channel, 0)),
                      (int)divide_up(shape.height, channel_step(shape.format, channel, 1))};
        picture->channel[channel] =
            add_block_means(builder, picture->channel[channel], (int[]){factor, factor}, size,
                            shape.format->sample);
    }
    picture_reshape(builder, shape, (struct axis){factor, 1}, (struct axis){factor, 1});
    return true;
}

static bool build_pixelate(const void *own, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    const struct format *format = picture->shape.format;
    int pixels = *(const int *)own;
    if (pixels % format->group_width != 0)
        return fail_at(builder->error, "size",
                       "must be even for %s, whose pixels share their colour in pairs",
                       format->name);
    for (unsigned channel = 0; channel < format->channels; channel++) {
        int *image = &picture->channel[channel];
        const int *size = build_image(builder, *image)->size;
        int side[] = {pixels / channel_step(format, channel, 0),
                      pixels / channel_step(format, channel, 1)};
        int blocks[] = {(int)divide_up(size[0], side[0]), (int)divide_up(size[1], side[1])};
        *image = add_block_means(builder, *image, side, blocks, format->sample);
        for (int axis = 0; axis < 2; axis++) {
            *image = add_resampling(
                builder, *image,
                &(struct resampling){
                    axis, size[axis], {1, side[axis]}, true, .type = format->sample});
            if (*image == NO_IMAGE)
                return false;
        }
    }
    return true;
}

static const struct param bin_params[] = {
    {"factor", PARAM_INTEGER, 0, "A block's side", 1, MAX_BLOCK_SIDE, .preset = 2},
    {NULL},
};

static const struct param pixelate_params[] = {
    {"size", PARAM_INTEGER, 0, "A block's side", 1, MAX_BLOCK_SIDE, .preset = 16},
    {NULL},
};

const struct op_class bin_op = {
    {"bin",
     "Shrinks the frame to the mean of each block. What is left over at the right and the bottom "
     "is dropped.",
     bin_params, sizeof(int), OP_MIXES | OP_RESHAPES},
    .build = build_bin,
};

const struct op_class pixelate_op = {
    {"pixelate", "Paints each block with its mean.", pixelate_params, sizeof(int), OP_MIXES},
    .build = build_pixelate,
};
