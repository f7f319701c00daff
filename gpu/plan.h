/* The planner: from a camera's layout and a list of ops to what the engines run.
 * It needs no engine, so `--check` uses it too. Engines decide nothing about results. */
#pragma once

#include "core/cover.h"
#include "core/params.h"
#include "gpu/graph/graph.h"
#include "gpu/point.h"

struct plan_request {
    const struct image_layout *input;
    const struct cover *cover; /* the camera's privacy shapes; NULL if it has none */
    struct items ops;
    enum outside outside;
    bool mask_varies;
};

/* It does not change once made. `cover` must outlive it. */
struct plan {
    struct image_layout input;
    struct image_layout output;
    const struct cover *cover; /* applies wherever `input` is loaded, so no op can see past it */
    double map_scale[2];       /* camera position = output position * scale + offset */
    double map_offset[2];
    size_t results_bytes;
    bool mask_varies;

    /* If every op works sample by sample, one pass goes straight from the camera to the output.
     * Otherwise there is a graph of stages. */
    struct point_pass point;
    struct graph *graph;
};

/* An error's path starts within the list of ops. Finish the plan even if this fails. */
bool plan_make(struct plan *plan, const struct plan_request *request, struct error *error);
void plan_finish(struct plan *plan);

/* About how much memory its constants, history and findings take. */
size_t plan_bytes(const struct plan *plan);
