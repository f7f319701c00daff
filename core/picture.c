#include "core/picture.h"

#include <png.h>
#include <stdlib.h>

#include "core/sample.h"

bool picture_save(const char *path, const struct image_layout *layout, const uint8_t *pixels,
                  struct error *error)
{
    const struct image_shape *shape = &layout->shape;
    uint8_t *rgb = allocate((size_t)shape->width * shape->height, 3, error);
    if (!rgb)
        return false;
    size_t at = 0;
    for (uint32_t y = 0; y < shape->height; y++) {
        for (uint32_t x = 0; x < shape->width; x++) {
            struct color color = image_color_to_rgb(shape, image_read_pixel(layout, pixels, x, y));
            for (unsigned channel = 0; channel < 3; channel++)
                rgb[at++] = (uint8_t)sample_quantise(color.channel[channel] * 255, SAMPLE_U8, 255);
        }
    }
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = shape->width,
                     .height = shape->height,
                     .format = PNG_FORMAT_RGB};
    bool saved = png_image_write_to_file(&png, path, false, rgb, 0, NULL);
    free(rgb);
    return saved || fail(error, EIO, "cannot write %s: %s", path, png.message);
}
