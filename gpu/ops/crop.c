#include "core/coordinates.h"
#include "gpu/ops/op.h"

static const struct param params[] = {REGION_PARAMS, {NULL}};

static bool build(const void *own, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    struct image_shape shape = picture->shape;
    const struct format *format = shape.format;
    struct edges edges = region_edges(own, shape.width, shape.height);
    uint32_t left = pixel_at(edges.left, shape.width);
    uint32_t top = pixel_at(edges.top, shape.height);
    shape.width = pixel_at(edges.right, shape.width) - left;
    shape.height = pixel_at(edges.bottom, shape.height) - top;
    if (shape.width == 0 || shape.height == 0)
        return fail(builder->error, EINVAL, "the rectangle has no pixel of the %ux%u frame",
                    picture->shape.width, picture->shape.height);
    /* It moves rather than grows, so that the size is the one asked for. */
    left -= left % (format->model == MODEL_BAYER ? 2 : format->group_width);
    top -= top % (format->model == MODEL_BAYER ? 2 : format->group_height);
    for (unsigned channel = 0; channel < format->channels; channel++) {
        int across = channel_step(format, channel, 0);
        int down = channel_step(format, channel, 1);
        struct axis x = {1, 1, (int)left / across};
        struct axis y = {1, 1, (int)top / down};
        struct stage *stage =
            stage_add(builder, STAGE_shift, (int)divide_up(shape.width, across),
                      (int)divide_up(shape.height, down), picture->channel[channel], x, y);
        stage->args.grid.x = x.offset;
        stage->args.grid.y = y.offset;
        picture->channel[channel] = stage_write(builder, stage, format->sample);
    }
    picture_reshape(builder, shape, (struct axis){1, 1, (int)left}, (struct axis){1, 1, (int)top});
    return true;
}

const struct op_class crop_op = {
    {"crop",
     "Cuts out a rectangle. One that starts inside a chroma group or a Bayer quad moves up or left "
     "by a pixel.",
     params, sizeof(struct region), OP_RESHAPES, region_check},
    .build = build,
};
