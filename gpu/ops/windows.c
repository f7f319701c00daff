#include "gpu/ops/windows.h"

/* `weights` is the smoothed mask on this channel's grid, or NO_IMAGE until one has made it. */
static int smooth_within_mask(struct builder *builder, smoother *smooth, const void *params,
                              unsigned channel, int *weights)
{
    const struct image_shape *shape = &builder->picture.shape;
    struct stage *masked =
        stage_over(builder, STAGE_under_mask, builder->picture.channel[channel], 0, 0);
    stage_use_mask(builder, masked, channel);
    int values = stage_write(builder, masked, shape->format->sample);
    int ones = stage_write(builder, masked, SAMPLE_U8);
    int sums = smooth(builder, params, channel, values, SAMPLE_F32, true);
    if (*weights == NO_IMAGE)
        *weights = smooth(builder, params, channel, ones, SAMPLE_F32, true);
    if (sums == NO_IMAGE || *weights == NO_IMAGE)
        return NO_IMAGE;
    struct stage *ratio = stage_over(builder, STAGE_ratio, sums, 0, 0);
    stage_read(ratio, *weights, SAME_GRID, SAME_GRID);
    ratio->args.number = image_black(shape).channel[channel];
    return stage_write(builder, ratio, shape->format->sample);
}

bool smooth_picture(struct builder *builder, smoother *smooth, const void *params, bool within_mask)
{
    struct picture *picture = &builder->picture;
    int weights_by_grid[] = {NO_IMAGE, NO_IMAGE};
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        int *image = &picture->channel[channel];
        int *weights = &weights_by_grid[format_is_chroma(picture->shape.format, channel)];
        *image = within_mask ? smooth_within_mask(builder, smooth, params, channel, weights)
                             : smooth(builder, params, channel, *image,
                                      picture->shape.format->sample, false);
        if (*image == NO_IMAGE)
            return false;
    }
    return true;
}

bool drop_color(struct builder *builder)
{
    struct picture *picture = &builder->picture;
    for (unsigned channel = 1; channel < picture->shape.format->channels; channel++) {
        if (format_is_light(picture->shape.format, channel))
            continue;
        picture->channel[channel] = image_flat(builder, &picture->shape, channel,
                                               image_black(&picture->shape).channel[channel]);
        if (picture->channel[channel] == NO_IMAGE)
            return false;
    }
    return true;
}
