#include "capture/mask/privacy.h"

#include <string.h>

#include "capture/mask/step.h"

enum style {
    STYLE_BLACK,
    STYLE_PIXELATE,
    STYLES
};

static const char *const style_names[] = {"black", "pixelate", NULL};

struct privacy_common {
    struct element element; /* its name is its key */
    int style;
};

static const struct param common[] = {
    {"style", PARAM_CHOICE, offsetof(struct privacy_common, style),
     "What shows in its place: black, or the means of coarse blocks", .choices = style_names},
    {"enabled", PARAM_BOOL, offsetof(struct privacy_common, element.enabled),
     "If false, it hides nothing", .preset = true},
    {NULL},
};

static const struct kind *const kinds[] = {
    &all_step.kind, &rect_step.kind, &ellipse_step.kind, &polygon_step.kind, &image_step.kind, NULL,
};

const struct family privacy_family = {
    .title = "Privacy shape",
    .selector = "type",
    .kinds = kinds,
    .common = common,
    .common_size = sizeof(struct privacy_common),
};

static bool add_shape(const struct item *shape, struct bitmask *drawn, struct bitmask *styled,
                      struct error *error)
{
    const struct privacy_common *own = shape->common;
    if (!own->element.enabled)
        return true;
    bitmask_clear(drawn);
    if (!((const struct step_class *)shape->kind)->draw(shape->params, drawn, error))
        return false;
    if (bitmask_count(drawn) == 0)
        return fail(error, EINVAL, "this privacy shape covers no pixel of the %ux%u frame",
                    drawn->width, drawn->height);
    bitmask_combine(&styled[own->style], drawn, COMBINE_OR);
    return true;
}

/* Gathers each block's rows into its first, and then copies that back over the others. */
static void round_to_blocks(struct bitmask *mask, uint32_t block_width, uint32_t block_height)
{
    for (uint32_t y = 0; y < mask->height; y++) {
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(bitmask_row(mask, y), mask->width, &left, &right))
            bits_set(bitmask_row(mask, y - y % block_height), left - left % block_width,
                     MIN(round_up(right, block_width), mask->width));
    }
    for (uint32_t y = 0; y < mask->height; y++)
        if (y % block_height != 0)
            memcpy(bitmask_row(mask, y), bitmask_row(mask, y - 1),
                   mask->stride * sizeof *mask->words);
}

struct cover *privacy_cover(struct items shapes, const struct image_layout *layout,
                            struct error *error)
{
    const struct image_shape *picture = &layout->shape;
    struct bitmask masks[STYLES + 1] = {{0}};
    bool good = true;
    for (size_t index = 0; good && index < COUNT_OF(masks); index++)
        good = bitmask_init(&masks[index], picture->width, picture->height, error);
    for (size_t index = 0; good && index < shapes.count; index++)
        good = add_shape(&shapes.at[index], &masks[STYLES], masks, error) ||
               fail_within(error, shapes.at[index].key);
    for (size_t style = 0; good && layout->block_width > 0 && style < STYLES; style++)
        round_to_blocks(&masks[style], layout->block_width, layout->block_height);
    struct cover *cover =
        good ? cover_create(picture, &masks[STYLE_BLACK], &masks[STYLE_PIXELATE], error) : NULL;
    for (size_t index = 0; index < COUNT_OF(masks); index++)
        bitmask_finish(&masks[index]);
    return cover;
}
