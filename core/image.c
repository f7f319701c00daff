#include "core/image.h"

#include <math.h>

#include "core/sample.h"

const char *const color_matrix_names[] = {"bt601", "bt709", NULL};
const char *const color_range_names[] = {"limited", "full", NULL};

static uint32_t unit_bytes(const struct format *format, unsigned plane)
{
    return format->plane[plane].unit_samples * format->sample;
}

static struct image_layout lay_out(struct image_shape shape, uint32_t stride, uint32_t alignment)
{
    const struct format *format = shape.format;
    if (format->model != MODEL_YUV)
        shape.range = RANGE_FULL;
    struct image_layout layout = {.shape = shape};
    for (unsigned index = 0; index < format->planes; index++) {
        const struct plane_format *unit = &format->plane[index];
        struct plane_layout *plane = &layout.plane[index];
        size_t scaled =
            divide_up((size_t)stride * unit_bytes(format, index) * format->plane[0].unit_width,
                      (size_t)unit_bytes(format, 0) * unit->unit_width);
        plane->offset = layout.size;
        plane->row_bytes = divide_up(shape.width, unit->unit_width) * unit_bytes(format, index);
        plane->stride = round_up(MAX(scaled, plane->row_bytes), alignment);
        plane->rows = divide_up(shape.height, unit->unit_height);
        layout.size += (size_t)plane->stride * plane->rows;
    }
    return layout;
}

struct image_layout image_layout_strided(struct image_shape shape, uint32_t stride)
{
    return lay_out(shape, stride, 1);
}

struct image_layout image_layout_aligned(struct image_shape shape)
{
    return lay_out(shape, 0, RUN_BYTES);
}

bool image_shape_equal(const struct image_shape *first, const struct image_shape *second)
{
    return first->format == second->format && first->width == second->width &&
           first->height == second->height && first->matrix == second->matrix &&
           first->range == second->range;
}

bool image_layout_equal(const struct image_layout *first, const struct image_layout *second)
{
    for (unsigned plane = 0; plane < MAX_PLANES; plane++)
        if (first->plane[plane].offset != second->plane[plane].offset ||
            first->plane[plane].stride != second->plane[plane].stride)
            return false;
    return first->block_width == second->block_width &&
           first->block_height == second->block_height &&
           image_shape_equal(&first->shape, &second->shape);
}

static bool is_limited(const struct image_shape *shape)
{
    return shape->format->model == MODEL_YUV && shape->range == RANGE_LIMITED;
}

static struct color neutral(const struct image_shape *shape, float level)
{
    struct color color = {{0}};
    for (unsigned channel = 0; channel < shape->format->channels; channel++)
        color.channel[channel] = format_is_chroma(shape->format, channel) ? 128 : level;
    if (shape->format->channels > ALPHA_CHANNEL)
        color.channel[ALPHA_CHANNEL] = shape->format->full_scale;
    if (shape->format->model == MODEL_COMPLEX)
        color.channel[1] = 0;
    return color;
}

struct color image_black(const struct image_shape *shape)
{
    return neutral(shape, is_limited(shape) ? 16 : 0);
}

struct color image_white(const struct image_shape *shape)
{
    return neutral(shape, is_limited(shape) ? 235 : shape->format->full_scale);
}

struct color image_luma_weights(enum color_matrix matrix)
{
    if (matrix == MATRIX_BT709)
        return (struct color){{0.2126f, 0.7152f, 0.0722f}};
    return (struct color){{0.299f, 0.587f, 0.114f}};
}

/* How many levels a channel spans. */
static float excursion(const struct image_shape *shape, unsigned channel)
{
    if (!is_limited(shape))
        return shape->format->full_scale;
    return channel == 0 ? 219 : 224;
}

struct color image_color_from_rgb(const struct image_shape *shape, struct color rgb)
{
    const struct format *format = shape->format;
    struct color unit = rgb;
    if (format->model != MODEL_RGB) {
        struct color weight = image_luma_weights(shape->matrix);
        unit.channel[0] = 0;
        for (unsigned channel = 0; channel < 3; channel++)
            unit.channel[0] += weight.channel[channel] * rgb.channel[channel];
        unit.channel[1] = (rgb.channel[2] - unit.channel[0]) / (2 - 2 * weight.channel[2]);
        unit.channel[2] = (rgb.channel[0] - unit.channel[0]) / (2 - 2 * weight.channel[0]);
    }
    struct color color = image_black(shape);
    unsigned count = format->model == MODEL_COMPLEX ? 1 : MIN(format->channels, ALPHA_CHANNEL);
    for (unsigned channel = 0; channel < count; channel++) {
        float value = color.channel[channel] + unit.channel[channel] * excursion(shape, channel);
        color.channel[channel] = sample_quantise(value, format->sample, format->full_scale);
    }
    return color;
}

struct color image_color_to_rgb(const struct image_shape *shape, struct color color)
{
    struct color black = image_black(shape);
    struct color unit = {{0}};
    for (unsigned channel = 0; channel < shape->format->channels; channel++)
        unit.channel[channel] =
            (color.channel[channel] - black.channel[channel]) / excursion(shape, channel);
    if (shape->format->model == MODEL_RGB)
        return unit;
    if (shape->format->model == MODEL_COMPLEX)
        unit = (struct color){{hypotf(unit.channel[0], unit.channel[1])}};
    struct color weight = image_luma_weights(shape->matrix);
    float luma = unit.channel[0];
    float red = luma + unit.channel[2] * (2 - 2 * weight.channel[0]);
    float blue = luma + unit.channel[1] * (2 - 2 * weight.channel[2]);
    float green = (luma - weight.channel[0] * red - weight.channel[2] * blue) / weight.channel[1];
    return (struct color){{red, green, blue}};
}

struct channel_view image_view_channel(const struct image_shape *shape, unsigned channel)
{
    const struct format *format = shape->format;
    struct channel_view view = {
        .samples = channel == 0 ? shape->width : divide_up(shape->width, format->group_width)};
    for (view.plane = 0; view.plane < format->planes; view.plane++) {
        const struct plane_format *unit = &format->plane[view.plane];
        const uint8_t *found = memchr(unit->channel, (int)channel, unit->unit_samples);
        if (found) {
            view.first = (size_t)(found - unit->channel);
            view.step = unit->unit_samples / (channel == 0 ? unit->unit_width : 1);
            break;
        }
    }
    return view;
}

/* Doubling the painted part takes few copies, whatever the unit's size. */
static void repeat_unit(const struct format *format, unsigned plane, uint8_t *start, size_t bytes,
                        const struct color *color)
{
    const struct plane_format *unit = &format->plane[plane];
    for (unsigned index = 0; index < unit->unit_samples; index++)
        sample_store(start, index, format->sample, color->channel[unit->channel[index]]);
    for (size_t done = unit_bytes(format, plane); done < bytes; done *= 2)
        memcpy(start + done, start, MIN(done, bytes - done));
}

void image_paint_span(const struct format *format, unsigned plane, uint8_t *row, uint32_t left,
                      uint32_t right, const struct color *color)
{
    if (left >= right)
        return;
    size_t first = left / format->plane[plane].unit_width;
    size_t end = divide_up(right, format->plane[plane].unit_width);
    size_t bytes = unit_bytes(format, plane);
    repeat_unit(format, plane, row + first * bytes, (end - first) * bytes, color);
}

void image_paint_row(const struct image_layout *layout, uint8_t *pixels, uint32_t y, uint32_t left,
                     uint32_t right, const struct color *color)
{
    const struct format *format = layout->shape.format;
    for (unsigned plane = 0; plane < format->planes; plane++) {
        size_t offset = image_row_offset(layout, plane, y / format->plane[plane].unit_height);
        image_paint_span(format, plane, pixels + offset, left, right, color);
    }
}

void image_paint_black(const struct image_layout *layout, uint8_t *pixels)
{
    struct color black = image_black(&layout->shape);
    for (unsigned plane = 0; plane < layout->shape.format->planes; plane++)
        for (uint32_t row = 0; row < layout->plane[plane].rows; row++)
            repeat_unit(layout->shape.format, plane, pixels + image_row_offset(layout, plane, row),
                        layout->plane[plane].stride, &black);
}

struct color image_read_pixel(const struct image_layout *layout, const uint8_t *pixels, uint32_t x,
                              uint32_t y)
{
    const struct format *format = layout->shape.format;
    struct color color = {{0}};
    for (unsigned plane = 0; plane < format->planes; plane++) {
        const struct plane_format *unit = &format->plane[plane];
        const uint8_t *row = pixels + image_row_offset(layout, plane, y / unit->unit_height);
        size_t first = (size_t)(x / unit->unit_width) * unit->unit_samples;
        unsigned seen[MAX_CHANNELS] = {0};
        for (unsigned index = 0; index < unit->unit_samples; index++) {
            /* A channel that recurs in the unit has a sample for each of its pixels. */
            unsigned channel = unit->channel[index];
            if (seen[channel]++ <= x % unit->unit_width)
                color.channel[channel] = sample_load(row, first + index, format->sample);
        }
    }
    return color;
}
