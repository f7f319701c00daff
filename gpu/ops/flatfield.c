#include "core/still.h"
#include "gpu/ops/op.h"

struct flatfield {
    struct named_file dark;
    struct named_file flat;
};

static const struct param params[] = {
    {"dark", PARAM_PATH, offsetof(struct flatfield, dark), "A PNG or .npy frame taken in the dark",
     .unset = "black", .is_copied = true},
    {"flat", PARAM_PATH, offsetof(struct flatfield, flat), "One of an evenly lit surface",
     .unset = "no correction of gain", .is_copied = true},
    {NULL},
};

static bool check(const void *own, struct error *error)
{
    const struct flatfield *files = own;
    return files->dark.path || files->flat.path ||
           fail(error, EINVAL, "needs \"dark\", \"flat\" or both");
}

static bool load(const struct named_file *file, const struct image_shape *picture,
                 struct still *still, struct error *error)
{
    if (!file->path)
        return true;
    if (!still_load(file, still, error))
        return false;
    const struct image_shape *shape = &still->layout.shape;
    bool model_fits =
        shape->format->model == MODEL_GRAY || shape->format->model == picture->format->model;
    bool type_fits =
        shape->format->sample == picture->format->sample || shape->format->sample == SAMPLE_F32;
    if (shape->width == picture->width && shape->height == picture->height && model_fits &&
        type_fits)
        return true;
    return fail(error, EINVAL,
                "%s is %ux%u %s, but the frames here are %ux%u %s; it needs their size, and their "
                "kind of samples or floats",
                file->path, shape->width, shape->height, shape->format->name, picture->width,
                picture->height, picture->format->name);
}

static float value_at(const struct still *still, unsigned channel, uint32_t x, uint32_t y,
                      float absent)
{
    if (!still->pixels)
        return absent;
    return image_read_pixel(&still->layout, still->pixels, x, y)
        .channel[still->layout.shape.format->channels > 1 ? channel : 0];
}

/* Each place in a Bayer quad has its own mean, so that the colours keep their balance. */
static void fill_tables(struct builder *builder, const struct still *stills, unsigned channel,
                        int darks, int gains)
{
    const struct image_shape *shape = &builder->picture.shape;
    uint32_t quad = shape->format->model == MODEL_BAYER;
    double sums[2][2] = {{0}};
    double counts[2][2] = {{0}};
    for (uint32_t y = 0; y < shape->height; y++) {
        float *dark = image_data(builder, darks, (int)y);
        float *response = image_data(builder, gains, (int)y);
        for (uint32_t x = 0; x < shape->width; x++) {
            dark[x] = value_at(&stills[0], channel, x, y, image_black(shape).channel[0]);
            response[x] = stills[1].pixels ? value_at(&stills[1], channel, x, y, 0) - dark[x] : 1;
            sums[y & quad][x & quad] += response[x] > 0 ? response[x] : 0;
            counts[y & quad][x & quad] += response[x] > 0;
        }
    }
    for (uint32_t y = 0; y < shape->height; y++) {
        float *gain = image_data(builder, gains, (int)y);
        for (uint32_t x = 0; x < shape->width; x++)
            gain[x] = gain[x] > 0
                          ? (float)(sums[y & quad][x & quad] / counts[y & quad][x & quad] / gain[x])
                          : 0;
    }
}

static bool add_stage(struct builder *builder, const struct still *stills, unsigned channel)
{
    struct picture *picture = &builder->picture;
    int darks =
        image_constant(builder, (int)picture->shape.width, (int)picture->shape.height, SAMPLE_F32);
    int gains =
        image_constant(builder, (int)picture->shape.width, (int)picture->shape.height, SAMPLE_F32);
    if (darks == NO_IMAGE || gains == NO_IMAGE)
        return false;
    fill_tables(builder, stills, channel, darks, gains);
    struct stage *stage = stage_over(builder, STAGE_flatfield, picture->channel[channel], 0, 0);
    stage_read(stage, darks, SAME_GRID, SAME_GRID);
    stage_read(stage, gains, SAME_GRID, SAME_GRID);
    stage->args.number = image_black(&picture->shape).channel[0];
    picture->channel[channel] = stage_write(builder, stage, picture->shape.format->sample);
    return true;
}

static bool build(const void *own, struct builder *builder)
{
    const struct flatfield *files = own;
    const struct image_shape *shape = &builder->picture.shape;
    struct still stills[2] = {0};
    bool good = (load(&files->dark, shape, &stills[0], builder->error) ||
                 fail_within(builder->error, "dark")) &&
                (load(&files->flat, shape, &stills[1], builder->error) ||
                 fail_within(builder->error, "flat"));
    for (unsigned channel = 0; good && channel < shape->format->channels; channel++)
        good = !format_is_light(shape->format, channel) || add_stage(builder, stills, channel);
    still_finish(&stills[0]);
    still_finish(&stills[1]);
    return good;
}

const struct op_class flatfield_op = {
    {"flatfield",
     "Takes away the dark frame, and scales each pixel so that the flat frame would come out as "
     "its own mean. A pixel that is no lighter in the flat frame than in the dark one becomes "
     "black.",
     params, sizeof(struct flatfield), OP_LIGHT_ONLY | OP_COMPARES, check},
    .build = build,
};
