/* `all`, `rect` and `ellipse`. A pixel is in a shape when its centre is. */
#include <math.h>

#include "capture/mask/step.h"
#include "core/coordinates.h"

static const struct param region_params[] = {REGION_PARAMS, {NULL}};

static bool draw_all(UNUSED const void *params, struct bitmask *mask, UNUSED struct error *error)
{
    bitmask_fill(mask);
    return true;
}

static void draw_region(const struct region *region, bool is_round, struct bitmask *mask)
{
    struct edges edges = region_edges(region, mask->width, mask->height);
    uint32_t bottom = pixel_at(edges.bottom, mask->height);
    for (uint32_t y = pixel_at(edges.top, mask->height); y < bottom; y++) {
        double inset = 0;
        if (is_round) {
            double across = 2 * (y + 0.5 - edges.top) / (edges.bottom - edges.top);
            inset = (edges.right - edges.left) / 2 * (1 - sqrt(across * (2 - across)));
        }
        bits_set(bitmask_row(mask, y), pixel_at(edges.left + inset, mask->width),
                 pixel_at(edges.right - inset, mask->width));
    }
}

static bool draw_rect(const void *params, struct bitmask *mask, UNUSED struct error *error)
{
    draw_region(params, false, mask);
    return true;
}

static bool draw_ellipse(const void *params, struct bitmask *mask, UNUSED struct error *error)
{
    draw_region(params, true, mask);
    return true;
}

const struct step_class all_step = {
    {"all", "Every pixel.", .traits = STEP_DRAWS},
    .draw = draw_all,
    .masks = 1,
};

const struct step_class rect_step = {
    {"rect", "A rectangle.", region_params, sizeof(struct region), STEP_DRAWS, region_check},
    .draw = draw_rect,
    .masks = 1,
};

const struct step_class ellipse_step = {
    {"ellipse", "The ellipse that fills a rectangle.", region_params, sizeof(struct region),
     STEP_DRAWS, region_check},
    .draw = draw_ellipse,
    .masks = 1,
};
