#include "capture/mask/motion_model.h"

#include <math.h>
#include <stdlib.h>

#include "core/pack.h"

/* Running means stop short of this, since arithmetic on denormal numbers is slow. */
#define NEGLIGIBLE 1e-25f

/* A resting value is one noisy sample, where the background is a mean of many. */
#define RESTING_SLACK 1.5f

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
    bitmask_clear(&model->changed);
}

PORTABLE float relit_value(float value, struct relighting relighting)
{
    return MIN(MAX(relighting.brightest, value), lighting_apply(relighting.lighting, value));
}

/* Not everything follows the light in full: a highlight clips, a screen shines by itself. So a
 * cell takes what it shows, if that lies between no change and the whole change. */
PORTABLE void relight_visible(float *restrict background, const float *restrict values,
                              size_t count, struct relighting relighting)
{
    for (size_t cell = 0; cell < count; cell++) {
        float old = background[cell];
        float whole = lighting_apply(relighting.lighting, old);
        float nearest = MAX(MIN(values[cell], MAX(old, whole)), MIN(old, whole));
        bool is_between = fabsf(values[cell] - nearest) <= relighting.threshold;
        background[cell] = is_between ? nearest : relit_value(old, relighting);
    }
}

PORTABLE void relight_unseen(float *values, size_t count, struct relighting relighting)
{
    for (size_t cell = 0; cell < count; cell++)
        values[cell] = relit_value(values[cell], relighting);
}

VECTORISED void model_relight(struct motion_model *model, struct relighting relighting,
                              const struct bitmask *busy)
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
                            relighting);
            relight_unseen(background + left, right - left, relighting);
            relight_unseen(model->resting + first + left, right - left, relighting);
        }
    }
}

PORTABLE float cell_threshold(const struct model_step *step, float unrest)
{
    return MAX(step->threshold, step->unrest_factor * unrest);
}

/* A cell with no value is neither calm nor changed. */
PORTABLE void learn_cells(float *restrict backgrounds, float *restrict unrests,
                          const float *restrict values, size_t count, struct model_step step)
{
    for (size_t cell = 0; cell < count; cell++) {
        float value = values[cell];
        float background = isnan(backgrounds[cell]) ? value : backgrounds[cell];
        float unrest = unrests[cell];
        float distance = fabsf(value - background);
        bool is_calm = distance <= cell_threshold(&step, unrest);
        float drift = (is_calm & (distance > NEGLIGIBLE)) ? value - background : 0;
        float calm_distance = is_calm ? MAX(distance, NEGLIGIBLE) : unrest;
        backgrounds[cell] = background + step.background_rate * drift;
        unrests[cell] = unrest + step.unrest_rate * (calm_distance - unrest);
    }
}

/* Most words have nothing near the threshold, which takes less work and memory to find out. */
PORTABLE uint64_t compare_word(const float *backgrounds, const float *unrests, const float *values,
                               struct model_step step)
{
    int32_t any = 0;
    for (size_t cell = 0; cell < 64; cell++)
        any |= -(fabsf(values[cell] - backgrounds[cell]) > step.threshold);
    if (!any)
        return 0;
    uint8_t flags[64];
    for (size_t cell = 0; cell < 64; cell++)
        flags[cell] = fabsf(values[cell] - backgrounds[cell]) > cell_threshold(&step, unrests[cell])
                          ? 0xff
                          : 0;
    return pack_flags(flags);
}

VECTORISED static void compare_and_learn(struct motion_model *model, struct model_step step)
{
    const struct cell_grid *grid = model->grid;
    for (uint32_t row = 0; row < grid->rows; row++) {
        size_t first = (size_t)row * grid->stride;
        float *backgrounds = model->background + first;
        float *unrests = model->unrest + first;
        const float *values = grid->values + first;
        uint64_t *changed = bitmask_row(&model->changed, row);
        for (size_t cell = 0; cell < grid->stride; cell += 64)
            changed[cell / 64] =
                compare_word(backgrounds + cell, unrests + cell, values + cell, step);
        uint32_t left = 0;
        uint32_t right = 0;
        while (row % step.turns == step.turn && right < grid->columns) {
            uint32_t from = right;
            bits_next_run(bitmask_row(step.busy, row), grid->columns, &left, &right);
            learn_cells(backgrounds + from, unrests + from, values + from, left - from, step);
        }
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

/* Cells that have only now changed have no value to rest at. */
static void restart_newcomers(struct motion_model *model, uint32_t row)
{
    float *resting = model->resting + (size_t)row * model->grid->stride;
    for (size_t word = 0; word < model->changed.stride; word++) {
        uint64_t cells =
            bitmask_row(&model->changed, row)[word] & ~bitmask_row(&model->was_changed, row)[word];
        for (; cells; cells &= cells - 1)
            resting[word * 64 + (size_t)__builtin_ctzll(cells)] = NAN;
    }
}

/* Returns whether any has been still for the whole hold. */
PORTABLE bool age_cells(float *restrict resting, uint32_t *restrict still,
                        const float *restrict values, size_t count, struct model_step step)
{
    uint32_t longest = 0;
    for (size_t cell = 0; cell < count; cell++) {
        bool stays = fabsf(values[cell] - resting[cell]) <= RESTING_SLACK * step.threshold;
        uint32_t frames = (still[cell] + step.frames) & -(uint32_t)stays;
        resting[cell] = stays ? resting[cell] : values[cell];
        still[cell] = frames;
        longest = MAX(longest, frames);
    }
    return longest >= step.hold_frames;
}

VECTORISED static void age_row(struct motion_model *model, struct model_step step, uint32_t row)
{
    size_t first = (size_t)row * model->grid->stride;
    uint32_t *still = model->still + first;
    uint32_t left = 0;
    uint32_t right = 0;
    while (bits_next_run(bitmask_row(&model->changed, row), model->changed.width, &left, &right)) {
        if (!age_cells(model->resting + first + left, still + left,
                       model->grid->values + first + left, right - left, step))
            continue;
        for (uint32_t column = left; column < right; column++)
            if (still[column] >= step.hold_frames)
                model_absorb(model, column, row);
    }
}

void model_update(struct motion_model *model, const struct model_step *step)
{
    bitmask_copy(&model->was_changed, &model->changed);
    compare_and_learn(model, *step);
    for (uint32_t row = 0; row < model->changed.height; row++) {
        absorb_specks(model, step, row);
        restart_newcomers(model, row);
        age_row(model, *step, row);
    }
}
