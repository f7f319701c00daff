/* Everything that one camera's frames go through. A lineup is built off the frame path, under the
 * build lock, and replaces the last one between two frames. */
#pragma once

#include "daemon/pipeline.h"

struct lineup {
    struct image_layout layout; /* its format is NULL while the camera's mode is unknown */
    struct error fault;         /* if its code is not 0, nothing runs */
    struct shared *cover;
    size_t bytes; /* its footprint */
    size_t count;
    struct shared *pipelines[]; /* in the order of their names */
};

struct lineup_request {
    struct camera_view camera;
    const struct image_layout *layout;
    const struct engine *engine; /* NULL only checks */
    struct board *board;
    bool tolerates_faults; /* for a mode that the camera turns out to have */

    const struct lineup *previous; /* or NULL */
    struct camera_view previous_camera;

    /* Optional: a pipeline that a socket may no longer read gets a new ring. */
    const struct settings *settings;
    const struct settings *previous_settings;
};

struct lineup *lineup_create(const struct lineup_request *request, struct error *error);
void lineup_destroy(struct lineup *lineup);

static inline struct pipeline *lineup_pipeline(const struct lineup *lineup, size_t index)
{
    return lineup->pipelines[index]->object;
}

/* Gives this generation to the pipelines that are new, or to all. */
void lineup_date(const struct lineup *lineup, uint64_t generation, bool dates_all);

/* NULL if it has none of that name. */
struct pipeline *lineup_find(const struct lineup *lineup, const char *name);

/* Asks the camera's source what its layout will be; see source_class.probe. */
bool lineup_probe(const struct camera_view *camera, bool is_batch, struct image_layout *layout,
                  struct error *error);

/* The host memory that the camera's buffers and its pipelines would take; 0 if that is unknown. */
struct footprint {
    size_t buffers;
    size_t pipelines;
};

struct footprint lineup_footprint(const struct camera_view *camera,
                                  const struct image_layout *layout);

static inline size_t footprint_bytes(struct footprint footprint)
{
    return footprint.buffers + footprint.pipelines;
}
