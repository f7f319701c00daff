#include "core/picture.h"

#include <math.h>
#include <stdlib.h>
#include <turbojpeg.h>

#include "core/png_file.h"
#include "core/sample.h"

enum {
    SPAN = 256, /* pixels converted at once; even */
    COLORS = 3
};

static const uint8_t mask_color[COLORS] = {0, 255, 128};

PORTABLE void load_samples(float *values, const uint8_t *row, enum sample_type type, size_t first,
                           size_t step, size_t count)
{
    for (size_t index = 0; index < count; index++)
        values[index] = sample_load(row, first + index * step, type);
}

/* The compiler vectorises a gap that it knows, so the usual ones each get a loop. */
PORTABLE void load_bytes(float *restrict values, const uint8_t *restrict bytes, size_t gap,
                         size_t count)
{
    switch (gap) {
    case 1:
        load_samples(values, bytes, SAMPLE_U8, 0, 1, count);
        break;
    case 2:
        load_samples(values, bytes, SAMPLE_U8, 0, 2, count);
        break;
    case 3:
        load_samples(values, bytes, SAMPLE_U8, 0, 3, count);
        break;
    case 4:
        load_samples(values, bytes, SAMPLE_U8, 0, 4, count);
        break;
    default:
        load_samples(values, bytes, SAMPLE_U8, 0, gap, count);
    }
}

/* Two pixels share a sample. `left` is even. */
PORTABLE void load_chroma(float *restrict values, const uint8_t *restrict bytes, size_t gap,
                          size_t left, size_t step, size_t count)
{
    bytes += left / 2 * gap;
    if (step % 2 == 0) {
        load_bytes(values, bytes, step / 2 * gap, count);
        return;
    }
    float even[SPAN / 2] = {0};
    float odd[SPAN / 2] = {0};
    load_bytes(even, bytes, step * gap, divide_up(count, 2));
    if (count > 1)
        load_bytes(odd, bytes + step / 2 * gap, step * gap, count / 2);
    for (size_t pair = 0; pair < SPAN / 2; pair++) {
        values[2 * pair] = even[pair];
        values[2 * pair + 1] = odd[pair];
    }
}

/* One channel of every `step`th pixel from `left`. */
PORTABLE void load_channel(const struct image_layout *layout, const uint8_t *pixels,
                           unsigned channel, size_t left, uint32_t y, size_t step, size_t count,
                           float *values)
{
    const struct format *format = layout->shape.format;
    struct channel_view view = image_view_channel(&layout->shape, channel);
    const uint8_t *row =
        pixels + image_row_offset(layout, view.plane, y / format->plane[view.plane].unit_height);
    size_t first = view.first + left * view.step;
    if (format_is_chroma(format, channel))
        load_chroma(values, row + view.first, view.step, left, step, count);
    else if (format->sample == SAMPLE_U8)
        load_bytes(values, row + first, view.step * step, count);
    else
        load_samples(values, row, format->sample, first, view.step * step, count);
}

/* The conversion to RGB is affine, so black and one step in each channel give all of it. */
static void find_gains(const struct image_shape *shape, struct color black, struct color *gains)
{
    for (unsigned channel = 0; channel < COLORS; channel++) {
        struct color stepped = black;
        stepped.channel[channel]++;
        gains[channel] = image_color_to_rgb(shape, stepped);
    }
}

VECTORISED void picture_read_row(const struct image_layout *layout, const uint8_t *pixels,
                                 uint32_t y, uint32_t step, uint8_t *rgb)
{
    const struct image_shape *shape = &layout->shape;
    struct color black = image_black(shape);
    struct color gains[COLORS];
    find_gains(shape, black, gains);
    float values[COLORS][SPAN] = {{0}};
    size_t width = divide_up(shape->width, step);
    for (size_t left = 0; left < width; left += SPAN) {
        size_t count = MIN(SPAN, width - left);
        for (unsigned channel = 0; channel < MIN(shape->format->channels, COLORS); channel++)
            load_channel(layout, pixels, channel, left * step, y, step, count, values[channel]);
        for (size_t x = 0; shape->format->model == MODEL_COMPLEX && x < count; x++) {
            values[0][x] = hypotf(values[0][x], values[1][x]);
            values[1][x] = 0;
        }
        for (size_t x = 0; x < count; x++) {
            for (unsigned color = 0; color < COLORS; color++) {
                float level = 0;
                for (unsigned channel = 0; channel < COLORS; channel++)
                    level += (values[channel][x] - black.channel[channel]) *
                             gains[channel].channel[color];
                rgb[(left + x) * COLORS + color] = (uint8_t)sample_round(level * 255, 255);
            }
        }
    }
}

static bool is_on_edge(const struct bitmask *mask, uint32_t x, uint32_t y)
{
    return y == 0 || y + 1 == mask->height || !bitmask_get(mask, x, y - 1) ||
           !bitmask_get(mask, x, y + 1);
}

void picture_draw_mask(const struct bitmask *mask, uint32_t y, uint8_t *rgb)
{
    uint32_t left = 0;
    uint32_t right = 0;
    while (bits_next_run(bitmask_row(mask, y), mask->width, &left, &right)) {
        for (uint32_t x = left; x < right; x++) {
            bool is_edge = x == left || x + 1 == right || is_on_edge(mask, x, y);
            uint8_t *pixel = rgb + (size_t)x * COLORS;
            for (unsigned color = 0; color < COLORS; color++)
                pixel[color] = is_edge ? mask_color[color]
                                       : (uint8_t)((3 * pixel[color] + mask_color[color] + 2) / 4);
        }
    }
}

static uint8_t *encode_png(const struct image_layout *layout, const uint8_t *pixels, size_t *size,
                           struct error *error)
{
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, size);
    bool written = file && png_file_write(file, layout, pixels);
    if (file && fclose(file) == 0 && written)
        return (uint8_t *)bytes;
    free(bytes);
    error_set(error, ENOMEM, "there is no memory for the PNG");
    return NULL;
}

static uint8_t *encode_jpeg(const struct image_shape *shape, const uint8_t *rgb, int quality,
                            size_t *size, struct error *error)
{
    int sampling = quality > 90 ? TJSAMP_444 : TJSAMP_420;
    unsigned long length = tjBufSize((int)shape->width, (int)shape->height, sampling);
    uint8_t *bytes = allocate(length, 1, error);
    if (!bytes)
        return NULL;
    tjhandle encoder = tjInitCompress();
    if (tjCompress2(encoder, rgb, (int)shape->width, 0, (int)shape->height, TJPF_RGB, &bytes,
                    &length, sampling, quality, TJFLAG_NOREALLOC) != 0) {
        error_set(error, ENOMEM, "cannot make the JPEG: %s", tjGetErrorStr2(encoder));
        free(bytes);
        bytes = NULL;
    }
    tjDestroy(encoder);
    *size = length;
    return bytes;
}

static bool png_shows(const struct format *format)
{
    return png_file_holds(format) && (format->full_scale == 255 || format->full_scale == 65535);
}

uint8_t *picture_encode(const struct image_layout *layout, const uint8_t *pixels,
                        const struct picture_options *options, size_t *size, struct error *error)
{
    if (options->type == PICTURE_PNG && !options->mask && png_shows(layout->shape.format))
        return encode_png(layout, pixels, size, error);
    struct image_shape shape = layout->shape;
    shape.format = format_find("rgb24");
    struct image_layout shown = image_layout_strided(shape, 0);
    uint8_t *rgb = allocate(shown.size, 1, error);
    if (!rgb)
        return NULL;
    for (uint32_t y = 0; y < shape.height; y++) {
        uint8_t *row = rgb + image_row_offset(&shown, 0, y);
        picture_read_row(layout, pixels, y, 1, row);
        if (options->mask)
            picture_draw_mask(options->mask, y, row);
    }
    uint8_t *bytes = options->type == PICTURE_PNG
                         ? encode_png(&shown, rgb, size, error)
                         : encode_jpeg(&shape, rgb, options->quality, size, error);
    free(rgb);
    return bytes;
}
