#include "capture/mask/motion_model.h"

#include <math.h>
#include <stdlib.h>

#include "core/pack.h"

/* Running means stop short of this, since arithmetic on denormal numbers is slow. */
#define NEGLIGIBLE 1e-25f

bool model_init(struct motion_model *model, const struct cell_grid *grid, struct error *error)
{
    model->grid = grid;
    model->background = cell_grid_allocate(grid, sizeof(float), error);
    model->unrest = cell_grid_allocate(grid, sizeof(float), error);
    model->resting = cell_grid_allocate(grid, sizeof(float), error);
    model->still = cell_grid_allocate(grid, sizeof(uint32_t), error);
    return model->background && model->unrest && model->resting && model->still &&
           bitmask_init(&model->changed, grid->columns, grid->rows, error) &&
           bitmask_init(&model->was_changed, grid->columns, grid->rows, error);
}

void model_finish(struct motion_model *model)
{
    free(model->background);
    free(model->unrest);
    free(model->resting);
    free(model->still);
    bitmask_finish(&model->changed);
    bitmask_finish(&model->was_changed);
}

void model_start(struct motion_model *model)
{
    memcpy(model->background, model->grid->values, cell_grid_size(model->grid) * sizeof(float));
}

/* Not everything follows the light in full: a highlight clips, a screen shines by itself. So a
 * cell in plain view takes what it shows, within the range from no change to the whole change. */
PORTABLE void relight_visible(float *restrict background, const float *restrict values,
                              size_t count, struct lighting lighting)
{
    for (size_t cell = 0; cell < count; cell++) {
        float old = background[cell];
        float relit = lighting_apply(lighting, old);
        float value = isnan(values[cell]) ? relit : values[cell];
        value = MIN(value, MAX(old, relit));
        background[cell] = MAX(value, MIN(old, relit));
    }
}

PORTABLE void relight_unseen(float *values, size_t count, struct lighting lighting, float brightest)
{
    for (size_t cell = 0; cell < count; cell++)
        values[cell] = MIN(MAX(brightest, values[cell]), lighting_apply(lighting, values[cell]));
}

VECTORISED void model_relight(struct motion_model *model, struct lighting lighting,
                              const struct bitmask *busy, float brightest)
{
    const struct cell_grid *grid = model->grid;
    for (uint32_t row = 0; row < grid->rows; row++) {
        size_t first = (size_t)row * grid->stride;
        float *background = model->background + first;
        uint32_t left = 0;
        uint32_t right = 0;
        while (right < grid->columns) {
            uint32_t visible = right;
            bits_next_run(bitmask_row(busy, row), grid->columns, &left, &right);
            relight_visible(background + visible, grid->values + first + visible, left - visible,
                            lighting);
            relight_unseen(background + left, right - left, lighting, brightest);
            relight_unseen(model->resting + first + left, right - left, lighting, brightest);
        }
    }
}

PORTABLE float cell_threshold(const struct model_step *step, float unrest)
{
    return MAX(step->threshold, step->unrest_factor * unrest);
}

/* A cell with no value is neither calm nor changed. */
PORTABLE uint64_t compare_word(float *restrict backgrounds, float *restrict unrests,
                               const float *restrict values, struct model_step step)
{
    uint8_t flags[64];
    for (size_t cell = 0; cell < 64; cell++) {
        float value = values[cell];
        float background = isnan(backgrounds[cell]) ? value : backgrounds[cell];
        float unrest = unrests[cell];
        float distance = fabsf(value - background);
        float threshold = cell_threshold(&step, unrest);
        bool learns = (distance <= threshold) & (distance > NEGLIGIBLE);
        backgrounds[cell] = background + step.background_rate * (learns ? value - background : 0);
        float calm_distance = distance <= threshold ? MAX(distance, NEGLIGIBLE) : unrest;
        unrests[cell] = unrest + step.unrest_rate * (calm_distance - unrest);
        flags[cell] = distance > threshold ? 0xff : 0;
    }
    return pack_flags(flags);
}

VECTORISED static void compare_cells(struct motion_model *model, struct model_step step)
{
    const struct cell_grid *grid = model->grid;
    size_t cell = 0;
    for (uint32_t row = 0; row < grid->rows; row++) {
        uint64_t *changed = bitmask_row(&model->changed, row);
        for (size_t word = 0; word < grid->stride / 64; word++, cell += 64)
            changed[word] = compare_word(model->background + cell, model->unrest + cell,
                                         grid->values + cell, step);
    }
}

void model_absorb(struct motion_model *model, uint32_t column, uint32_t row)
{
    size_t cell = (size_t)row * model->grid->stride + column;
    model->background[cell] = model->grid->values[cell];
    bitmask_row(&model->changed, row)[column / 64] &= ~((uint64_t)1 << column % 64);
}

/* Among so many cells a few always cross the threshold, but alone and not by much. And when the
 * camera trembles, a level edge slides over one sampled row, which takes on a value between those
 * of the rows around it. */
static bool is_speck(const struct motion_model *model, const struct model_step *step,
                     uint32_t column, uint32_t row, bool is_alone)
{
    const struct cell_grid *grid = model->grid;
    size_t cell = (size_t)row * grid->stride + column;
    float value = grid->values[cell];
    float threshold = cell_threshold(step, model->unrest[cell]);
    if (is_alone && fabsf(value - model->background[cell]) < 2 * threshold)
        return true;
    float above = model->background[row > 0 ? cell - grid->stride : cell];
    float below = model->background[row + 1 < grid->rows ? cell + grid->stride : cell];
    return value > MIN(above, below) - threshold && value < MAX(above, below) + threshold;
}

/* Only cells with no changed one above or below can be specks. */
static void absorb_specks(struct motion_model *model, const struct model_step *step, uint32_t row)
{
    const struct bitmask *changed = &model->changed;
    for (uint32_t word = 0; word < changed->stride; word++) {
        uint64_t cells = bitmask_row(changed, row)[word];
        uint64_t alone = ~(cells << 1 | cells >> 1);
        cells &= row > 0 ? ~bitmask_row(changed, row - 1)[word] : UINT64_MAX;
        cells &= row + 1 < changed->height ? ~bitmask_row(changed, row + 1)[word] : UINT64_MAX;
        for (; cells; cells &= cells - 1) {
            uint32_t bit = (uint32_t)__builtin_ctzll(cells);
            if (is_speck(model, step, word * 64 + bit, row, alone >> bit & 1))
                model_absorb(model, word * 64 + bit, row);
        }
    }
}

static void age_run(struct motion_model *model, struct model_step step, uint32_t row, uint32_t left,
                    uint32_t right)
{
    size_t first = (size_t)row * model->grid->stride;
    const float *values = model->grid->values + first;
    float *resting = model->resting + first;
    uint32_t *still = model->still + first;
    const uint64_t *was_changed = bitmask_row(&model->was_changed, row);
    for (uint32_t column = left; column < right; column++) {
        bool stays = (was_changed[column / 64] >> column % 64 & 1) &
                     (fabsf(values[column] - resting[column]) <= 1.5f * step.threshold);
        resting[column] = stays ? resting[column] : values[column];
        still[column] = stays ? still[column] + step.frames : 0;
        if (still[column] >= step.hold_frames)
            model_absorb(model, column, row);
    }
}

void model_update(struct motion_model *model, const struct model_step *step)
{
    bitmask_copy(&model->was_changed, &model->changed);
    compare_cells(model, *step);
    for (uint32_t row = 0; row < model->changed.height; row++) {
        uint64_t *changed = bitmask_row(&model->changed, row);
        uint32_t left = 0;
        uint32_t right = 0;
        absorb_specks(model, step, row);
        while (bits_next_run(changed, model->changed.width, &left, &right))
            age_run(model, *step, row, left, right);
    }
}
