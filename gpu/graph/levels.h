/* The masks along a graph, from the camera's to the output's. The last lies in the job's slot, and
 * the earlier ones here. One job at a time. */
#pragma once

#include "core/memory.h"
#include "core/outline.h"
#include "gpu/graph/graph.h"

struct levels {
    const struct graph *graph;
    const struct allocator *allocator;
    struct mapping earlier;
    struct outline outlines[MAX_LEVELS];
    struct traced_mask output; /* the current job's; the caller sets it */
};

/* Finish it even if this fails. Finishing a zeroed one is harmless. */
bool levels_init(struct levels *levels, const struct graph *graph,
                 const struct allocator *allocator, struct error *error);
void levels_finish(struct levels *levels);

struct traced_mask levels_mask(struct levels *levels, int index);

/* Given the first as it was drawn, widens it and makes the rest. */
void levels_derive(struct levels *levels);
