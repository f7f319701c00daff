/* One plan on both engines, with the same frames and masks. Failures end the cmocka test. */
#pragma once

#include "tests/support.h"

enum {
    MOST_SLOTS = 5,
    STREAMS = 3,
    FIXED_MASK = STREAMS
};

struct side {
    const struct engine *engine;
    void *queue;
    struct runner *runner;
    struct mapping outputs[MOST_SLOTS];
    struct mapping masks[MOST_SLOTS];
    struct runner_job jobs[STREAMS];
};

/* The caller sets the first four. */
struct trial {
    bool mask_is_fixed; /* as far as the planner is told */
    uint64_t random;
    struct image_layout layout;
    uint32_t slots;
    struct cover *cover; /* the trial frees it */

    char *description;
    const struct image_layout *output;
    struct mapping inputs[STREAMS];
    struct bitmask masks[STREAMS + 1]; /* one for each stream, and one that has a version */
    struct side sides[2];
};

/* Takes `ops`. */
void trial_init(struct trial *trial, cJSON *ops, enum outside outside);
void trial_finish(struct trial *trial);

void trial_fill_input(struct trial *trial, unsigned stream);
void trial_submit(struct trial *trial, unsigned stream, uint32_t slot, bool uses_fixed_mask);

/* Compares pixels and results, and returns what crossed the GPU's bus. */
struct bus_bytes trial_compare(struct trial *trial, unsigned stream);
