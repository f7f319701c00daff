/* The background that `motion` compares cells with, and the history of those that differ from it.
 * Arrays are laid out as the grid's values are. One thread a model. */
#pragma once

#include "capture/mask/motion_light.h"

struct motion_model {
    const struct cell_grid *grid; /* borrowed; holds the frame being judged */
    float *background;            /* NaN until the cell has had a value */
    float *unrest;                /* the cell's mean distance from it while unchanged */
    struct bitmask changed;
    struct bitmask was_changed;

    /* These mean something only for changed cells, and only those touch them. */
    float *resting;  /* the value that the cell has stayed near */
    uint32_t *still; /* for how many frames */
};

struct model_step {
    float threshold;
    float unrest_factor; /* a cell's threshold is at least this many times its unrest */
    uint32_t frames;     /* since the last step */
    uint32_t hold_frames;

    /* The last mask. A calm cell there may be a faint part of a thing, so it is not learnt. */
    const struct bitmask *busy;

    /* Learning costs more than comparing, so rows take turns at it. The rates are for one turn. */
    uint32_t turns;
    uint32_t turn;
    float background_rate;
    float unrest_rate;
};

struct relighting {
    struct lighting lighting;
    float brightest; /* the camera may clip here, so the light takes no value above it */
    float threshold;
};

/* The model starts zeroed. Finish it even if this fails. */
bool model_init(struct motion_model *model, const struct cell_grid *grid, struct error *error);
void model_finish(struct motion_model *model);

/* Takes the whole frame as the background. */
void model_start(struct motion_model *model);

/* Brings the background to the frame's light. Things may be hiding it in the `busy` cells. */
void model_relight(struct motion_model *model, struct relighting relighting,
                   const struct bitmask *busy);

/* Finds the changed cells, and learns from the others. */
void model_update(struct motion_model *model, const struct model_step *step);

/* Makes a changed cell's value its background. */
void model_absorb(struct motion_model *model, uint32_t column, uint32_t row);
