#include "capture/mask/step.h"

static void invert(UNUSED void *state, UNUSED const struct mask_input *input,
                   struct traced_mask canvas)
{
    bitmask_invert(&canvas.mask);
    outline_trace(canvas.outline, &canvas.mask);
}

const struct step_class invert_step = {{"invert", "Swaps set and unset."}, .run = invert};

static const struct kind *const kinds[] = {
    &all_step.kind,
    &rect_step.kind,
    &ellipse_step.kind,
    &polygon_step.kind,
    &image_step.kind,
    &range_step.kind,
    &motion_step.kind,
    &client_step.kind,
    &invert_step.kind,
    &grow_step.kind,
    &shrink_step.kind,
    &linger_step.kind,
    NULL,
};

static const char *const combine_names[] = {"or", "and", "subtract", NULL};

static const struct param common[] = {
    {"combine", PARAM_CHOICE, offsetof(struct step_common, combine), "How it joins the mask so far",
     .trait = STEP_DRAWS, .choices = combine_names},
    ELEMENT_PARAMS,
    {NULL},
};

const struct family step_family = {
    .title = "Mask step",
    .selector = "type",
    .kinds = kinds,
    .common = common,
    .common_size = sizeof(struct step_common),
};

bool mask_check_shapes(struct items steps, struct error *error)
{
    for (size_t index = 0; index < steps.count; index++) {
        const struct item *item = &steps.at[index];
        const struct step_class *class = (const struct step_class *)item->kind;
        uint64_t row[4] = {0};
        struct bitmask pixel = bitmask_view(row, 1, 1);
        if (!class->draw || !((const struct element *)item->common)->enabled ||
            class->draw(item->params, &pixel, error))
            continue;
        return fail_within_item(error, item, index);
    }
    return true;
}
