/* A pipeline's ops on one engine, into a shared ring, as the daemon drives them. */
#pragma once

#include "ipc/ring.h"
#include "tests/bench/workload.h"

struct op_rig {
    const struct engine *engine;
    struct runner *runner;
    const struct plan *plan;
    struct ring *ring;
    void *queue;
    struct slot_view slot; /* of the last frame */

    const struct workload *masks; /* NULL for every pixel */
    bool mask_moves;
    size_t step;
};

/* In `ops`, a JSON list without its brackets, ' stands for ". Returns false if the ops do not take
 * such frames. The caller may then set `masks`. */
bool op_rig_init(struct op_rig *rig, const struct engine *engine, const struct image_layout *input,
                 const char *ops, uint32_t slots, bool mask_moves);
void op_rig_finish(struct op_rig *rig);

/* `input` is the frame's address for the engine. */
void op_rig_run(struct op_rig *rig, const uint8_t *input);

/* The first channel of a pixel of the last frame. */
float op_rig_pixel(const struct op_rig *rig, uint32_t x, uint32_t y);

/* Ends the run unless the last frame is what the CPU engine gives unmasked, inside the mask. */
void op_rig_check(const struct op_rig *rig, const char *ops, const uint8_t *input,
                  const char *name);

/* 1080p masks of discs for a coverage below 1; else NULL. They are made once. */
const struct workload *op_masks(double coverage);
