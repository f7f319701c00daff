/* A pipeline, built for one layout of its camera and one version of its settings.
 * It is built and destroyed under the build lock, and run by the camera's thread. */
#pragma once

#include "capture/mask/chain.h"
#include "daemon/flight.h"
#include "daemon/pace.h"
#include "daemon/record.h"
#include "daemon/settings.h"
#include "daemon/shared.h"
#include "gpu/runner.h"
#include "ipc/ring.h"

/* What lasts for as long as a pipeline keeps its name and its camera. */
struct track {
    struct record record;
    uint64_t next_sequence; /* the first frame that it has not dealt with */
    bool has_started;
    bool is_paused;   /* it starts no job, since a change waits to replace it */
    bool awaits_mask; /* for that frame */
    struct pace pace;
    struct flights flights;
};

struct pipeline {
    char name[NAME_SIZE];
    struct error fault; /* why it cannot run; its code is 0 if it can */
    struct shared *track;
    uint64_t generation; /* when it or its camera last changed; under the view lock */
    double most_fps;     /* 0 for no ceiling */
    int gpu;
    unsigned streams;

    /* These are empty while the camera's layout is unknown, or there is a fault. */
    struct image_layout input;
    struct image_layout output;
    const struct cover *cover;
    struct mask_chain *mask;
    struct shared *ring;
    struct shared *runner;
    struct shared *queue;
};

struct pipeline_request {
    const struct item *item;
    const struct image_layout *layout;
    const struct cover *cover;
    const struct engine *engine; /* NULL only checks, and makes no ring or runner */
    int gpu;
    unsigned streams;
    struct board *board;
    bool tolerates_faults; /* keep a failure as the pipeline's fault, instead of failing */
    bool needs_new_ring;   /* since someone who has the old one mapped may no longer read it */

    /* What it replaces, or NULL. Whatever is unchanged is shared with it. */
    const struct pipeline *previous;
    const struct item *previous_item;
};

struct pipeline *pipeline_create(const struct pipeline_request *request, struct error *error);
void pipeline_destroy(void *own);

/* Whether the previous pipeline serves the request as it is. */
bool pipeline_is_unchanged(const struct pipeline_request *request);

/* The host memory that it would take; 0 if it could not be built. */
size_t pipeline_bytes(const struct item *item, const struct image_layout *layout);

/* What it would make of the layout; NULL if its ops are refused. */
const struct format *pipeline_output_format(const struct item *item,
                                            const struct image_layout *layout);

static inline struct track *pipeline_track(const struct pipeline *pipeline)
{
    return shared_object(pipeline->track);
}

/* Only for a pipeline that has a ring. */
static inline const struct plan *pipeline_plan(const struct pipeline *pipeline)
{
    return runner_plan(pipeline->runner->object);
}
