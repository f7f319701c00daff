#include <math.h>
#include <stdlib.h>

#include "capture/mask/step.h"
#include "core/coordinates.h"

#define MAX_POINTS 4096

enum fill_rule {
    FILL_NONZERO,
    FILL_EVENODD
};

static const char *const fill_rule_names[] = {"nonzero", "evenodd", NULL};

struct polygon {
    struct numbers points;
    int units;
    int fill_rule;
};

static const struct param params[] = {
    {"points", PARAM_POINTS, offsetof(struct polygon, points), "Its corners, each [x, y]", 3,
     MAX_POINTS, .required = true},
    UNITS_PARAM(struct polygon),
    {"fill_rule", PARAM_CHOICE, offsetof(struct polygon, fill_rule),
     "Whether an area that the outline goes round twice is inside (nonzero) or a hole (evenodd)",
     .choices = fill_rule_names},
    {NULL},
};

struct point {
    double x, y;
};

/* Where an edge crosses a row's centre line, and which way. */
struct crossing {
    uint32_t pixel;
    int winding;
};

static bool is_flat(struct numbers points)
{
    const double *at = points.at;
    struct point along = {0, 0};
    for (size_t index = 2; index < points.count; index += 2) {
        struct point offset = {at[index] - at[0], at[index + 1] - at[1]};
        if (fabs(along.x * offset.y - along.y * offset.x) > 1e-12)
            return false;
        if (along.x == 0 && along.y == 0)
            along = offset;
    }
    return true;
}

static bool check(const void *own, struct error *error)
{
    const struct polygon *polygon = own;
    if (!coordinates_check(polygon->points.at, polygon->points.count, polygon->units, error))
        return false;
    return !is_flat(polygon->points) ||
           fail_at(error, "points", "all lie on one line, so they enclose nothing");
}

static int compare_crossings(const void *first, const void *second)
{
    return (int)((const struct crossing *)first)->pixel -
           (int)((const struct crossing *)second)->pixel;
}

static void draw_row(const struct polygon *polygon, const struct point *corners,
                     struct crossing *crossings, struct bitmask *mask, uint32_t y)
{
    size_t corner_count = polygon->points.count / 2;
    size_t count = 0;
    double centre = y + 0.5;
    struct point from = corners[corner_count - 1];
    for (size_t index = 0; index < corner_count; from = corners[index++]) {
        struct point to = corners[index];
        if ((from.y <= centre) == (to.y <= centre))
            continue;
        double x = from.x + (centre - from.y) * (to.x - from.x) / (to.y - from.y);
        crossings[count++] = (struct crossing){pixel_at(x, mask->width), to.y > from.y ? 1 : -1};
    }
    qsort(crossings, count, sizeof *crossings, compare_crossings);
    int winding = 0;
    for (size_t index = 0; index + 1 < count; index++) {
        winding += crossings[index].winding;
        if (polygon->fill_rule == FILL_EVENODD ? winding % 2 != 0 : winding != 0)
            bits_set(bitmask_row(mask, y), crossings[index].pixel, crossings[index + 1].pixel);
    }
}

static bool draw(const void *own, struct bitmask *mask, struct error *error)
{
    const struct polygon *polygon = own;
    size_t count = polygon->points.count / 2;
    struct point *corners = allocate(count, sizeof *corners, error);
    struct crossing *crossings = allocate(count, sizeof *crossings, error);
    bool has_memory = corners && crossings;
    double top = INFINITY;
    double bottom = -INFINITY;
    for (size_t index = 0; has_memory && index < count; index++) {
        const double *point = polygon->points.at + 2 * index;
        corners[index].x = coordinate_in_pixels(point[0], polygon->units, mask->width);
        corners[index].y = coordinate_in_pixels(point[1], polygon->units, mask->height);
        top = fmin(top, corners[index].y);
        bottom = fmax(bottom, corners[index].y);
    }
    uint32_t end = pixel_at(bottom, mask->height);
    for (uint32_t y = pixel_at(top, mask->height); has_memory && y < end; y++)
        draw_row(polygon, corners, crossings, mask, y);
    free(corners);
    free(crossings);
    return has_memory;
}

const struct step_class polygon_step = {
    {"polygon", "Any polygon: concave, self-crossing or partly off the frame.", params,
     sizeof(struct polygon), STEP_DRAWS, check},
    .draw = draw,
    .masks = 1,
};
