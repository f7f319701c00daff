#include "core/png_file.h"

#include <png.h>

struct reading {
    png_structp png;
    png_infop info;
    struct image_shape shape;
    const struct image_layout *layout; /* NULL to stop after the header */
    uint8_t *pixels;
    struct error *error;
};

static void on_error(png_structp png, png_const_charp message)
{
    struct error *error = png_get_error_ptr(png);
    if (error)
        error_set(error, EINVAL, "the PNG is damaged or cut off: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(UNUSED png_structp png, UNUSED png_const_charp message)
{
}

static bool choose_format(struct reading *reading)
{
    png_structp png = reading->png;
    int type = png_get_color_type(png, reading->info);
    int depth = png_get_bit_depth(png, reading->info);
    struct image_shape *shape = &reading->shape;
    shape->width = png_get_image_width(png, reading->info);
    shape->height = png_get_image_height(png, reading->info);
    if (MAX(shape->width, shape->height) > IMAGE_MAX_SIDE)
        return fail(reading->error, EINVAL, "the picture is %ux%u, and the limit is %d a side",
                    shape->width, shape->height, IMAGE_MAX_SIDE);
    if (type == PNG_COLOR_TYPE_GRAY) {
        if (depth < 8)
            png_set_expand_gray_1_2_4_to_8(png);
        png_set_swap(png);
        shape->format = format_find(depth == 16 ? "gray16" : "gray8");
        return true;
    }
    if (depth == 16)
        return fail(reading->error, EINVAL,
                    "no format holds the PNG's 16-bit colour or alpha; save it with 8 bits, as "
                    "grey, or as floats in a .npy file");
    png_set_expand(png);
    png_set_gray_to_rgb(png);
    bool has_alpha =
        type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, reading->info, PNG_INFO_tRNS);
    shape->format = format_find(has_alpha ? "rgba" : "rgb24");
    return true;
}

static bool decode(struct reading *reading, FILE *file)
{
    png_structp png = reading->png;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, file);
    png_read_info(png, reading->info);
    if (!choose_format(reading))
        return false;
    const struct image_layout *layout = reading->layout;
    if (!layout)
        return true;
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, reading->info);
    if (png_get_rowbytes(png, reading->info) != layout->plane[0].row_bytes ||
        reading->shape.height != layout->shape.height)
        return fail(reading->error, EINVAL, "the PNG changed while it was being read");
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t row = 0; row < layout->shape.height; row++)
            png_read_row(png, reading->pixels + image_row_offset(layout, 0, row), NULL);
    return true;
}

static bool read_file(struct reading *reading, FILE *file)
{
    rewind(file);
    reading->png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, reading->error, on_error, on_warning);
    reading->info = png_create_info_struct(reading->png);
    bool good = reading->info ? decode(reading, file)
                              : fail(reading->error, EINVAL, "there is no memory to read the PNG");
    png_destroy_read_struct(&reading->png, &reading->info, NULL);
    return good;
}

bool png_file_read_shape(FILE *file, struct image_shape *shape, struct error *error)
{
    struct reading reading = {.error = error};
    bool good = read_file(&reading, file);
    *shape = reading.shape;
    return good;
}

bool png_file_read(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                   struct error *error)
{
    return read_file(&(struct reading){.layout = layout, .pixels = pixels, .error = error}, file);
}

bool png_file_holds(const struct format *format)
{
    return format->model != MODEL_YUV && format->sample != SAMPLE_F32;
}

static bool encode(png_structp png, png_infop info, const struct image_layout *layout,
                   const uint8_t *pixels)
{
    static const int types[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGBA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    const struct format *format = layout->shape.format;
    png_set_IHDR(png, info, layout->shape.width, layout->shape.height, 8 * (int)format->sample,
                 types[format->channels], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    /* A batch writes thousands of frames, and the higher levels gain little on camera noise. */
    png_set_compression_level(png, 1);
    png_write_info(png, info);
    png_set_swap(png);
    if (format->plane[0].channel[0] != 0)
        png_set_bgr(png);
    for (uint32_t row = 0; row < layout->shape.height; row++)
        png_write_row(png, pixels + image_row_offset(layout, 0, row));
    png_write_end(png, NULL);
    return true;
}

bool png_file_write(FILE *file, const struct image_layout *layout, const uint8_t *pixels)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    bool good = info && encode(png, info, layout, pixels);
    png_destroy_write_struct(&png, &info);
    return good;
}
