#include "capture/mask/motion_regions.h"

#include <math.h>
#include <stdlib.h>

/* Changed cells this far beyond a rim mean that it is only the edge of a hole. */
#define CLEARANCE 3

#define SCRAP_CELLS 4
#define FEWEST_LIGHT_CELLS 16

struct cell_place {
    int16_t column;
    int16_t row;
};

static const struct cell_place directions[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

/* Sums over a region's cells, and over pairs of neighbours. */
struct evidence {
    size_t cells;
    double distance; /* from the background */

    size_t moving_rim; /* pairs with a cell that has not settled */
    size_t outer_rim;  /* pairs with the background around it */
    size_t new_edges;  /* of those, where the frame has an edge and the background has less */
    size_t lost_edges; /* the reverse */
    double rim_steps;  /* squares of how much the distance jumps across either rim */

    double texture;     /* differences within the region, in the frame */
    double new_texture; /* what the background's own, relit, leave of them */
};

struct review {
    struct region_finder *finder;
    struct motion_model *model;
    uint32_t settle_frames;
};

bool region_finder_init(struct region_finder *finder, const struct cell_grid *grid,
                        struct error *error)
{
    finder->members = cell_grid_allocate(grid, sizeof *finder->members, error);
    return finder->members && bitmask_init(&finder->unvisited, grid->columns, grid->rows, error);
}

void region_finder_finish(struct region_finder *finder)
{
    free(finder->members);
    bitmask_finish(&finder->unvisited);
}

PORTABLE struct cell_place moved(struct cell_place place, struct cell_place direction, int cells)
{
    return (struct cell_place){(int16_t)(place.column + cells * direction.column),
                               (int16_t)(place.row + cells * direction.row)};
}

PORTABLE bool is_inside(const struct motion_model *model, struct cell_place place)
{
    return (uint32_t)place.column < model->changed.width &&
           (uint32_t)place.row < model->changed.height;
}

PORTABLE bool is_changed(const struct motion_model *model, struct cell_place place)
{
    return is_inside(model, place) && bitmask_get(&model->changed, place.column, place.row);
}

PORTABLE size_t index_of(const struct motion_model *model, struct cell_place place)
{
    return (size_t)place.row * model->grid->stride + (size_t)place.column;
}

PORTABLE float difference(const struct motion_model *model, size_t cell)
{
    return model->grid->values[cell] - model->background[cell];
}

PORTABLE bool is_settled(const struct review *review, struct cell_place place)
{
    return review->model->still[index_of(review->model, place)] >= review->settle_frames;
}

/* Light scales two neighbours alike, and a thing brings a texture of its own. */
PORTABLE void weigh_texture(struct evidence *evidence, const struct motion_model *model,
                            size_t first, size_t second)
{
    const float *values = model->grid->values;
    const float *background = model->background;
    float level = background[first] + background[second];
    float gain = level != 0 ? (values[first] + values[second]) / level : 0;
    float step = values[first] - values[second];
    evidence->texture += fabsf(step);
    evidence->new_texture += fabsf(step - gain * (background[first] - background[second]));
}

static void weigh_rim(struct evidence *evidence, const struct motion_model *model,
                      struct cell_place place, struct cell_place outward)
{
    for (int cells = 2; cells <= CLEARANCE; cells++)
        if (is_changed(model, moved(place, outward, cells)))
            return;

    /* An outline may cross the rim's own cell, so the one behind it can show more of the step. */
    struct cell_place behind = moved(place, outward, -1);
    size_t inner = index_of(model, place);
    if (is_changed(model, behind) &&
        fabsf(difference(model, index_of(model, behind))) > fabsf(difference(model, inner)))
        inner = index_of(model, behind);
    size_t outer = index_of(model, moved(place, outward, 1));
    double step = fabsf(difference(model, inner) - difference(model, outer));
    if (isnan(step))
        return;
    float edge = fabsf(model->grid->values[inner] - model->grid->values[outer]);
    float old_edge = fabsf(model->background[inner] - model->background[outer]);
    evidence->outer_rim++;
    evidence->rim_steps += step * step;
    evidence->new_edges += edge - old_edge > step / 2;
    evidence->lost_edges += old_edge - edge > step / 2;
}

PORTABLE void enlist(struct region_finder *finder, struct evidence *evidence,
                     struct cell_place place)
{
    uint64_t *word = &bitmask_row(&finder->unvisited, place.row)[place.column / 64];
    uint64_t bit = (uint64_t)1 << place.column % 64;
    if (*word & bit)
        finder->members[evidence->cells++] = place;
    *word &= ~bit;
}

static struct evidence explore(const struct review *review, struct cell_place start)
{
    const struct motion_model *model = review->model;
    struct evidence evidence = {0};
    enlist(review->finder, &evidence, start);
    for (size_t member = 0; member < evidence.cells; member++) {
        struct cell_place place = review->finder->members[member];
        double distance = fabsf(difference(model, index_of(model, place)));
        evidence.distance += distance;
        for (size_t side = 0; side < COUNT_OF(directions); side++) {
            struct cell_place next = moved(place, directions[side], 1);
            if (!is_inside(model, next))
                continue;
            if (!is_changed(model, next)) {
                weigh_rim(&evidence, model, place, directions[side]);
            } else if (!is_settled(review, next)) {
                evidence.moving_rim++;
                evidence.rim_steps += distance * distance;
            } else {
                enlist(review->finder, &evidence, next);
                if (side < 2) /* each pair once */
                    weigh_texture(&evidence, model, index_of(model, place), index_of(model, next));
            }
        }
    }
    return evidence;
}

/* Its outline is in the background, and not in the frame. A scrap on its own is too small to show
 * that, so it stays only if it clearly has an outline in the frame. */
static bool is_ghost(const struct evidence *evidence)
{
    if (evidence->cells <= SCRAP_CELLS && evidence->moving_rim == 0)
        return evidence->new_edges < evidence->lost_edges + evidence->outer_rim / 3;
    return evidence->lost_edges > 2 * evidence->new_edges &&
           evidence->lost_edges > (evidence->outer_rim + evidence->moving_rim) / 4;
}

/* It fades out with no outline, or the background shows through it. */
static bool is_light(const struct evidence *evidence)
{
    double rim = (double)(evidence->outer_rim + evidence->moving_rim);
    double sharp_step = 0.4 * evidence->distance / (double)evidence->cells;
    return evidence->cells >= FEWEST_LIGHT_CELLS &&
           (evidence->rim_steps < rim * sharp_step * sharp_step ||
            evidence->new_texture < 0.5 * evidence->texture);
}

static void judge(const struct review *review, struct cell_place start, struct verdicts *verdicts)
{
    struct evidence evidence = explore(review, start);
    if (is_light(&evidence)) {
        verdicts->light += evidence.cells;
    } else if (!is_ghost(&evidence)) {
        verdicts->kept += evidence.cells;
        return;
    }
    const struct cell_place *members = review->finder->members;
    for (size_t member = 0; member < evidence.cells; member++)
        model_absorb(review->model, members[member].column, members[member].row);
}

struct verdicts regions_review(struct region_finder *finder, struct motion_model *model,
                               uint32_t settle_frames)
{
    struct review review = {finder, model, settle_frames};
    struct bitmask *unvisited = &finder->unvisited;
    struct verdicts verdicts = {0};
    bitmask_copy(unvisited, &model->changed);
    for (uint32_t row = 0; row < unvisited->height; row++) {
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(bitmask_row(unvisited, row), unvisited->width, &left, &right)) {
            for (uint32_t column = left; column < right; column++) {
                struct cell_place place = {(int16_t)column, (int16_t)row};
                if (bitmask_get(unvisited, column, row) && is_settled(&review, place))
                    judge(&review, place, &verdicts);
            }
        }
    }
    return verdicts;
}
