/* `box`, `adaptive_threshold`, `erode` and `dilate`. */
#include "gpu/ops/windows.h"

/* Taller windows get a stage of their own for the columns. */
#define MOST_DIRECT_RADIUS 4

struct sliding {
    int radius;
    bool within_mask;
    double offset;
};

#define RADIUS_PARAM                                                               \
    {                                                                              \
        "radius", PARAM_INTEGER, offsetof(struct sliding, radius),                 \
            "The window is a square of 2 * radius + 1", 1, MAX_RADIUS, .preset = 1 \
    }

/* Returns the stage that finishes the window; it has no output yet. */
static struct stage *add_window(struct builder *builder, enum stage_kind kind,
                                enum stage_kind columns_kind, unsigned channel, int input,
                                int radius)
{
    enum sample_type type = build_image(builder, input)->type;
    struct window_args window = {channel_radius(builder, channel, 0, radius),
                                 channel_radius(builder, channel, 1, radius)};
    window.area = (uint32_t)(2 * window.radius_x + 1) * (uint32_t)(2 * window.radius_y + 1);
    window.greatest_sum =
        type == SAMPLE_F32 ? 0 : window.area * (type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX);
    if (window.radius_y > MOST_DIRECT_RADIUS) {
        struct stage *columns = stage_over(builder, columns_kind, input, 0, window.radius_y);
        columns->args.window = window;
        columns->band_rows = 2 * window.radius_y + 1;
        enum sample_type wider = type == SAMPLE_U8 ? SAMPLE_U16 : SAMPLE_F32;
        input = stage_write(builder, columns, kind == STAGE_box ? wider : type);
        window.radius_y = 0;
    }
    struct stage *stage = stage_over(builder, kind, input, window.radius_x, window.radius_y);
    stage->args.window = window;
    bool has_short_sums = window.greatest_sum > 0 && window.greatest_sum <= UINT16_MAX;
    stage_use_scratch(stage, 3, kind != STAGE_box ? (int)type : has_short_sums ? 2 : 4);
    return stage;
}

static int smooth(struct builder *builder, const void *own, unsigned channel, int input,
                  enum sample_type type, bool is_sum)
{
    struct stage *stage = add_window(builder, STAGE_box, STAGE_column_sums, channel, input,
                                     ((const struct sliding *)own)->radius);
    stage->args.window.result = is_sum ? BOX_SUM : BOX_MEAN;
    return stage_write(builder, stage, type);
}

static bool build_box(const void *own, struct builder *builder)
{
    return smooth_picture(builder, smooth, own, ((const struct sliding *)own)->within_mask);
}

static bool build_adaptive_threshold(const void *own, struct builder *builder)
{
    const struct sliding *sliding = own;
    struct picture *picture = &builder->picture;
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        if (!format_is_light(picture->shape.format, channel))
            continue;
        struct stage *stage = add_window(builder, STAGE_box, STAGE_column_sums, channel,
                                         picture->channel[channel], sliding->radius);
        stage_read(stage, picture->channel[channel], SAME_GRID, SAME_GRID);
        stage->args.window.result = BOX_THRESHOLD;
        stage->args.window.offset = (float)sliding->offset;
        stage->args.window.black = image_black(&picture->shape).channel[channel];
        stage->args.window.white = image_white(&picture->shape).channel[channel];
        picture->channel[channel] = stage_write(builder, stage, picture->shape.format->sample);
    }
    return drop_color(builder);
}

static bool add_extremes(struct builder *builder, enum stage_kind kind,
                         enum stage_kind columns_kind, const struct sliding *sliding)
{
    struct picture *picture = &builder->picture;
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        if (!format_is_light(picture->shape.format, channel))
            continue;
        struct stage *stage = add_window(builder, kind, columns_kind, channel,
                                         picture->channel[channel], sliding->radius);
        picture->channel[channel] = stage_write(builder, stage, picture->shape.format->sample);
    }
    return true;
}

static bool build_erode(const void *own, struct builder *builder)
{
    return add_extremes(builder, STAGE_erode, STAGE_column_minima, own);
}

static bool build_dilate(const void *own, struct builder *builder)
{
    return add_extremes(builder, STAGE_dilate, STAGE_column_maxima, own);
}

static const struct param radius_params[] = {RADIUS_PARAM, {NULL}};
static const struct param box_params[] = {RADIUS_PARAM, WITHIN_MASK_PARAM(struct sliding), {NULL}};
static const struct param threshold_params[] = {
    RADIUS_PARAM,
    {"offset", PARAM_NUMBER, offsetof(struct sliding, offset), "In the format's own values", -1e30,
     1e30},
    {NULL},
};

const struct op_class box_op = {
    {"box", "The mean of a window.", box_params, sizeof(struct sliding), OP_MIXES},
    .build = build_box,
};

const struct op_class adaptive_threshold_op = {
    {"adaptive_threshold",
     "White where a value is above its window's exact mean less the offset, else black. YUV loses "
     "its colour.",
     threshold_params, sizeof(struct sliding), OP_MIXES | OP_COMPARES},
    .build = build_adaptive_threshold,
};

const struct op_class erode_op = {
    {"erode", "The least value in a window.", radius_params, sizeof(struct sliding),
     OP_MIXES | OP_COMPARES | OP_LIGHT_ONLY},
    .build = build_erode,
};

const struct op_class dilate_op = {
    {"dilate", "The greatest value in a window.", radius_params, sizeof(struct sliding),
     OP_MIXES | OP_COMPARES | OP_LIGHT_ONLY},
    .build = build_dilate,
};
