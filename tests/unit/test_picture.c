/* The row converter, against reading and converting one pixel at a time. */
#include <math.h>
#include <stdlib.h>

#include "core/picture.h"
#include "core/sample.h"
#include "tests/unit/unit.h"

static void check_row(const struct image_layout *layout, const uint8_t *pixels, uint32_t y,
                      uint32_t step)
{
    size_t width = divide_up(layout->shape.width, step);
    uint8_t *rgb = test_malloc(width * 3);
    picture_read_row(layout, pixels, y, step, rgb);
    for (uint32_t x = 0; x < width; x++) {
        struct color color =
            image_color_to_rgb(&layout->shape, image_read_pixel(layout, pixels, x * step, y));
        for (unsigned channel = 0; channel < 3; channel++) {
            float wanted = fminf(fmaxf(color.channel[channel], 0), 1) * 255;
            if (fabsf((float)rgb[x * 3 + channel] - wanted) > 0.51f)
                fail_msg("%s, %u wide, step %u: pixel %u", layout->shape.format->name,
                         layout->shape.width, step, x);
        }
    }
    test_free(rgb);
}

TEST(every_format_at_every_step)
{
    static const uint32_t widths[] = {1, 2, 7, 513, 1300};
    unsigned seed = 1;
    for (const struct format *format = formats; format->name; format++) {
        for (size_t index = 0; index < COUNT_OF(widths); index++) {
            struct image_shape shape = {format, widths[index], 3, index % 2, index / 2 % 2};
            struct image_layout layout = image_layout_strided(shape, 0);
            uint8_t *pixels = test_malloc(layout.size);
            for (size_t at = 0; at < layout.size / format->sample; at++) {
                float value = (float)(rand_r(&seed) % 1000) / 999 * format->full_scale;
                sample_store(pixels, at, format->sample,
                             sample_quantise(value, format->sample, format->full_scale));
            }
            for (uint32_t step = 1; step <= 6; step++)
                check_row(&layout, pixels, step % 3, step);
            test_free(pixels);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_format_at_every_step)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
