/* A plan at work on one engine, for one ring: it carries each frame's mask to the output, submits
 * the job, and collects the findings. One thread at a time; only creating it allocates. */
#pragma once

#include "core/results.h"
#include "gpu/engine.h"
#include "gpu/graph/levels.h"

struct runner;

/* A slot of the ring. Nothing but this runner may write its mask or its pixels. */
struct runner_slot {
    uint32_t index;
    struct bitmask mask;
    const uint8_t *device_mask;
    uint8_t *device_pixels;
};

struct runner_job {
    void *queue;
    unsigned stream;
    const uint8_t *input; /* its `device` address */
    struct runner_slot slot;
    uint64_t mask_version; /* equal versions are equal masks; 0 is unique */
    bool is_slow;          /* see struct job */
    bool runs_aside;
    int wake_fd;
};

/* Takes the plan, even on failure. */
struct runner *runner_create(const struct engine *engine, struct plan *plan,
                             struct program_options options, struct error *error);
void runner_destroy(void *own);

const struct plan *runner_plan(const struct runner *runner);

/* A staged plan has one job in flight at a time. */
bool runner_is_free(const struct runner *runner);

/* Where the job's mask is to be drawn, at the camera's size. Its words are NULL if that version is
 * there already. Call it for every job. */
struct traced_mask runner_canvas(struct runner *runner, const struct runner_job *job);

/* After the canvas is drawn. Gives the share of the output that its mask covers. */
bool runner_submit(struct runner *runner, const struct runner_job *job, double *coverage,
                   struct error *error);

/* Waits for the job, and adds its findings to the results. */
bool runner_collect(struct runner *runner, const struct runner_job *job, struct results *results,
                    struct bus_bytes *bytes, struct error *error);
