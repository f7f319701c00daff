/* The host's side of a graph on one engine: its tasks, and what its stages find.
 * It serves one job at a time. */
#pragma once

#include "core/results.h"
#include "gpu/graph/worklist.h"

struct workspace {
    const struct graph *graph;
    const struct allocator *allocator;
    struct schedule *schedule;
    struct worklist list;
    struct levels *levels;
    struct mapping *found; /* by image; only those of that role have memory */
    void *report_work[MAX_OPS];
};

/* Finish it even if this fails. Finishing a zeroed one is harmless. */
bool workspace_init(struct workspace *workspace, struct levels *levels, const struct tiling *tiling,
                    uint32_t slots, struct error *error);
void workspace_finish(struct workspace *workspace);

/* After a job has finished. */
void workspace_report(struct workspace *workspace, struct results *results);

/* The bytes that an engine must allocate for an image; 0 for one that is found here. */
size_t workspace_image_bytes(const struct workspace *workspace, int image);
