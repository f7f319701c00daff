#include <math.h>

#include "gpu/ops/op.h"
#include "gpu/ops/resampling.h"

enum fit {
    FIT_STRETCH,
    FIT_CONTAIN
};

static const char *const fit_names[] = {"stretch", "contain", NULL};

struct resize {
    int size[2];
    int fit;
};

static const struct param params[] = {
    {"width", PARAM_INTEGER, offsetof(struct resize, size[0]), "In pixels", 1, IMAGE_MAX_SIDE,
     .required = true},
    {"height", PARAM_INTEGER, offsetof(struct resize, size[1]), "In pixels", 1, IMAGE_MAX_SIDE,
     .required = true},
    {"fit", PARAM_CHOICE, offsetof(struct resize, fit),
     "Fill the size; or keep the shape, between black bars that are outside the mask",
     .choices = fit_names},
    {NULL},
};

static void place_picture(const struct resize *resize, const struct image_shape *shape,
                          struct axis *maps)
{
    int sides[] = {(int)shape->width, (int)shape->height};
    double scale = fmin((double)resize->size[0] / sides[0], (double)resize->size[1] / sides[1]);
    for (int axis = 0; axis < 2; axis++) {
        int group = channel_step(shape->format, 1, axis);
        int length = resize->size[axis];
        if (resize->fit == FIT_CONTAIN)
            length = MIN((int)round_up(MAX(lround(sides[axis] * scale), 1), group), length);
        int first = (resize->size[axis] - length) / 2 / group * group;
        maps[axis] = (struct axis){sides[axis], length, .first = first, .end = first + length};
    }
}

static int resize_channel(struct builder *builder, const struct resize *resize,
                          const struct axis *maps, unsigned channel)
{
    const struct image_shape *shape = &builder->picture.shape;
    int image = builder->picture.channel[channel];
    /* Going along rows is the slow way, so it is done where there are fewer of them. */
    int first_axis = maps[1].from > maps[1].to;
    for (int pass = 0; pass < 2 && image != NO_IMAGE; pass++) {
        int axis = first_axis ^ pass;
        int step = channel_step(shape->format, channel, axis);
        struct resampling resampling = {axis, (int)divide_up(resize->size[axis], step), maps[axis],
                                        .black = image_black(shape).channel[channel],
                                        .type = pass == 0 ? SAMPLE_F32 : shape->format->sample};
        resampling.map.first /= step;
        resampling.map.end = (int)divide_up(resampling.map.end, step);
        image = add_resampling(builder, image, &resampling);
    }
    return image;
}

static bool build(const void *own, struct builder *builder)
{
    const struct resize *resize = own;
    struct picture *picture = &builder->picture;
    struct image_shape shape = picture->shape;
    struct axis maps[2];
    place_picture(resize, &shape, maps);
    for (unsigned channel = 0; channel < shape.format->channels; channel++) {
        picture->channel[channel] = resize_channel(builder, resize, maps, channel);
        if (picture->channel[channel] == NO_IMAGE)
            return false;
    }
    shape.width = (uint32_t)resize->size[0];
    shape.height = (uint32_t)resize->size[1];
    picture_reshape(builder, shape, maps[0], maps[1]);
    return true;
}

const struct op_class resize_op = {
    {"resize",
     "Scales the frame: by the mean over each pixel's area when shrinking, and bilinearly when "
     "enlarging.",
     params, sizeof(struct resize), OP_MIXES | OP_RESHAPES},
    .build = build,
};
