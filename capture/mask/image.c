#include <png.h>
#include <stdlib.h>

#include "capture/mask/scale.h"
#include "capture/mask/step.h"
#include "core/file_copy.h"

static const struct param params[] = {
    {"file", PARAM_PATH, 0, "A PNG. A reload takes edits to it", .required = true,
     .is_copied = true},
    {NULL},
};

static bool decode(png_image *png, struct bitmask *mask, struct error *error)
{
    if (png->width > IMAGE_MAX_SIDE || png->height > IMAGE_MAX_SIDE)
        return fail(error, EINVAL, "the picture is %ux%u, and the limit is %d a side", png->width,
                    png->height, IMAGE_MAX_SIDE);
    /* Otherwise libpng takes 16-bit files for linear light, and brightens their greys. */
    png->flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    png->format = PNG_FORMAT_GA;
    struct bitmask picture = {0};
    uint8_t *pairs = allocate((size_t)png->width * png->height, 2, error);
    bool good = pairs && bitmask_init(&picture, png->width, png->height, error);
    if (good && !png_image_finish_read(png, NULL, pairs, 0, NULL))
        good = fail(error, EINVAL, "the PNG is damaged: %s", png->message);
    for (uint32_t y = 0; good && y < picture.height; y++) {
        uint8_t *row = pairs + (size_t)y * picture.width * 2;
        for (size_t x = 0; x < picture.width; x++)
            row[x] = MIN(row[2 * x], row[2 * x + 1]);
        mask_pack_row(&picture, y, row, 128);
    }
    if (good)
        mask_scale(mask, &picture);
    bitmask_finish(&picture);
    free(pairs);
    return good;
}

static bool draw(const void *own, struct bitmask *mask, struct error *error)
{
    const struct named_file *named = own;
    FILE *file = named_file_open(named, error);
    if (!file) {
        error->code = EINVAL;
        return fail_within(error, "file");
    }
    png_image png = {.version = PNG_IMAGE_VERSION};
    bool good = png_image_begin_read_from_stdio(&png, file)
                    ? decode(&png, mask, error)
                    : fail(error, EINVAL, "cannot read %s as a PNG: %s", named->path, png.message);
    png_image_free(&png);
    fclose(file);
    return good || fail_within(error, "file");
}

const struct step_class image_step = {
    {"image", "A picture, stretched to the frame. What is both light and opaque is set.", params,
     sizeof(struct named_file), STEP_DRAWS},
    .draw = draw,
    .masks = 1,
};
