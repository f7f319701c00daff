/* The planner: from a camera's layout and a list of ops to what the engines run.
 * It is pure, so `--check` uses it too. Engines decide nothing about results. */
#pragma once

#include "core/cover.h"
#include "core/outline.h"
#include "core/params.h"
#include "gpu/point.h"

struct plan_request {
    const struct image_layout *input;
    const struct cover *cover; /* the camera's privacy shapes; NULL if it has none */
    struct items ops;
    enum outside outside;
};

/* A plain value, but for `cover`, which must outlive it. */
struct plan {
    struct image_layout input;
    struct image_layout output;
    const struct cover *cover; /* applies wherever `input` is loaded, so no op can see past it */
    struct point_pass point;
};

/* An error's path starts within the list of ops. */
bool plan_make(struct plan *plan, const struct plan_request *request, struct error *error);

/* Turns a mask as drawn into the one that the output has. It stays within its outline. */
void plan_fit_mask(const struct plan *plan, struct bitmask *mask);
