/* `convert`. Every pair of colour models is one affine map, rounded once. Chroma is averaged on
 * the way to fewer samples, and repeated on the way to more. */
#include "gpu/ops/op.h"
#include "gpu/ops/resampling.h"

static const struct param params[] = {
    {"format", PARAM_FORMAT, 0, "Any but Bayer", .required = true},
    {NULL},
};

/* The picture on its way, as one or three images, which need not be of its format's type. */
struct conversion {
    struct builder *builder;
    struct image_shape from;
    struct image_shape to;
    int sources[3];
    int count;
};

/* How a shape's channels relate to red, green and blue from 0 to 1: channel k is
 * black[k] + span[k] * (the sum of to_channel[k][c] * rgb[c]), and from_channel undoes that sum. */
struct color_space {
    double black[3];
    double span[3];
    double to_channel[3][3];
    double from_channel[3][3];
};

static struct color_space color_space(const struct image_shape *shape)
{
    const struct format *format = shape->format;
    bool is_limited = format->model == MODEL_YUV && shape->range == RANGE_LIMITED;
    struct color_space space = {.to_channel = {{1}, {0, 1}, {0, 0, 1}},
                                .from_channel = {{1}, {0, 1}, {0, 0, 1}}};
    if (format->model != MODEL_RGB) {
        struct color weights = image_luma_weights(shape->matrix);
        double red = weights.channel[0];
        double blue = weights.channel[2];
        double green = 1 - red - blue;
        double cb = 2 - 2 * blue;
        double cr = 2 - 2 * red;
        space = (struct color_space){
            .to_channel = {{red, green, blue},
                           {-red / cb, -green / cb, 0.5},
                           {0.5, -green / cr, -blue / cr}},
            .from_channel = {{1, 0, cr}, {1, -blue * cb / green, -red * cr / green}, {1, cb, 0}},
        };
    }
    for (unsigned channel = 0; channel < 3; channel++) {
        space.black[channel] = image_black(shape).channel[channel];
        space.span[channel] = !is_limited ? format->full_scale : channel == 0 ? 219 : 224;
    }
    return space;
}

/* Makes the target's channels from `first` up to `end`. */
static void add_matrix(const struct conversion *conversion, const int *sources, int count,
                       int first, int end, int *results)
{
    struct builder *builder = conversion->builder;
    struct stage *stage = stage_over(builder, STAGE_matrix, sources[0], 0, 0);
    struct matrix_args *matrix = &stage->args.matrix;
    *matrix = (struct matrix_args){.inputs = count, .outputs = end - first};
    if (conversion->from.format->model == MODEL_YUV && count > 1) {
        matrix->shift_x = conversion->from.format->group_width - 1;
        matrix->shift_y = conversion->from.format->group_height - 1;
    }
    for (int input = 1; input < count; input++)
        stage_read(stage, sources[input], (struct axis){1, 1 << matrix->shift_x},
                   (struct axis){1, 1 << matrix->shift_y});
    stage_use_scratch(stage, 1, sizeof(float));
    stage->full_scale = conversion->to.format->full_scale;

    struct color_space from = color_space(&conversion->from);
    struct color_space to = color_space(&conversion->to);
    for (int output = 0; output < matrix->outputs; output++) {
        int channel = first + output;
        double bias = to.black[channel];
        for (int input = 0; input < count; input++) {
            double share = count == 1;
            for (int primary = 0; count > 1 && primary < 3; primary++)
                share += to.to_channel[channel][primary] * from.from_channel[primary][input];
            double slope = share * to.span[channel] / from.span[input];
            matrix->from[output][input] = (float)slope;
            bias -= slope * from.black[input];
        }
        matrix->bias[output] = (float)bias;
        results[output] = stage_write(builder, stage, conversion->to.format->sample);
    }
}

/* One channel that changes in scale alone. */
static int rescale(const struct conversion *conversion, int source)
{
    if (build_image(conversion->builder, source)->type != conversion->to.format->sample ||
        image_white(&conversion->from).channel[0] != image_white(&conversion->to).channel[0])
        add_matrix(conversion, &source, 1, 0, 1, &source);
    return source;
}

static void demosaic(struct conversion *conversion)
{
    const struct format *mosaic = conversion->from.format;
    const struct format *target = conversion->to.format;
    bool is_final = target->model == MODEL_RGB;
    struct stage *stage =
        stage_over(conversion->builder, STAGE_demosaic, conversion->sources[0], 1, 1);
    stage->args.grid.x = mosaic->red_x;
    stage->args.grid.y = mosaic->red_y;
    stage->args.grid.scale = (is_final ? target->full_scale : 1) / mosaic->full_scale;
    stage->full_scale = target->full_scale;
    stage_use_scratch(stage, 2, sizeof(float));
    conversion->from.format = is_final ? target : format_find("rgbf32p");
    conversion->count = 3;
    for (int channel = 0; channel < 3; channel++)
        conversion->sources[channel] =
            stage_write(conversion->builder, stage, conversion->from.format->sample);
}

static void take_magnitude(struct conversion *conversion)
{
    struct stage *stage =
        stage_over(conversion->builder, STAGE_magnitude, conversion->sources[0], 0, 0);
    stage_read(stage, conversion->sources[1], SAME_GRID, SAME_GRID);
    conversion->sources[0] = stage_write(conversion->builder, stage, SAMPLE_F32);
    conversion->from.format = format_find("f32");
    conversion->count = 1;
}

static void make_chroma(const struct conversion *conversion, int *chroma)
{
    const struct format *from = conversion->from.format;
    const struct format *to = conversion->to.format;
    int size[] = {(int)divide_up(conversion->to.width, to->group_width),
                  (int)divide_up(conversion->to.height, to->group_height)};
    if (from->model == MODEL_RGB) {
        int means[3];
        for (int channel = 0; channel < 3; channel++)
            means[channel] =
                add_block_means(conversion->builder, conversion->sources[channel],
                                (int[]){to->group_width, to->group_height}, size, SAMPLE_F32);
        add_matrix(conversion, means, 3, 1, 3, chroma);
        return;
    }
    struct resampling rows = {1,
                              size[1],
                              {to->group_height, from->group_height},
                              from->group_height > to->group_height,
                              .type = SAMPLE_U8};
    for (int channel = 0; channel < 2; channel++) {
        chroma[channel] = conversion->sources[1 + channel];
        if (from->group_height != to->group_height)
            chroma[channel] = add_resampling(conversion->builder, chroma[channel], &rows);
    }
}

/* Returns how many of the target's channels it made. The rest are as in black. */
static int make_channels(const struct conversion *conversion, int *channels)
{
    enum color_model from = conversion->from.format->model;
    enum color_model to = conversion->to.format->model;
    if (to == MODEL_RGB && from == MODEL_YUV) {
        add_matrix(conversion, conversion->sources, 3, 0, 3, channels);
        return 3;
    }
    if (from == MODEL_RGB && to != MODEL_RGB)
        add_matrix(conversion, conversion->sources, 3, 0, 1, channels);
    else
        channels[0] = rescale(conversion, conversion->sources[0]);
    for (int channel = 1; to == MODEL_RGB && channel < 3; channel++)
        channels[channel] =
            from == MODEL_RGB ? rescale(conversion, conversion->sources[channel]) : channels[0];
    if (to == MODEL_YUV && conversion->count == 3)
        make_chroma(conversion, channels + 1);
    return to == MODEL_RGB || (to == MODEL_YUV && conversion->count == 3) ? 3 : 1;
}

static bool build(const void *own, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    const struct format *source = picture->shape.format;
    const struct format *target = *(const struct format *const *)own;
    if (target == source)
        return true;
    if (target->model == MODEL_BAYER)
        return fail_at(builder->error, "format", "nothing converts to a Bayer mosaic");
    struct conversion conversion = {builder,
                                    picture->shape,
                                    picture->shape,
                                    {picture->channel[0], picture->channel[1], picture->channel[2]},
                                    MIN(source->channels, 3)};
    conversion.to.format = target;
    if (target->model != MODEL_YUV || source->model != MODEL_YUV)
        conversion.to.range = target->model == MODEL_YUV ? RANGE_LIMITED : RANGE_FULL;
    if (source->model == MODEL_BAYER)
        demosaic(&conversion);
    if (source->model == MODEL_COMPLEX)
        take_magnitude(&conversion);

    int channels[MAX_CHANNELS] = {0};
    unsigned made = (unsigned)make_channels(&conversion, channels);
    if (source->channels == 4 && target->channels == 4)
        channels[made++] = picture->channel[ALPHA_CHANNEL];
    for (unsigned channel = 0; channel < target->channels; channel++) {
        float plain = image_black(&conversion.to).channel[channel];
        picture->channel[channel] = channel < made
                                        ? channels[channel]
                                        : image_flat(builder, &conversion.to, channel, plain);
        if (picture->channel[channel] == NO_IMAGE)
            return false;
    }
    picture_reshape(builder, conversion.to, SAME_GRID, SAME_GRID);
    return true;
}

const struct op_class convert_op = {
    {"convert",
     "Changes the format, taking white to white. Bayer is demosaiced bilinearly, and complex "
     "values give their magnitude. New YUV is limited range, by the camera's matrix.",
     params, sizeof(const struct format *), OP_RESHAPES},
    .build = build,
};
