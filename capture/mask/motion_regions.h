/* Tells things that have paused from changes that are not things: the ghost of something that has
 * left, and a patch of light or shade. One thread a finder. */
#pragma once

#include "capture/mask/motion_model.h"

struct region_finder {
    struct bitmask unvisited;
    struct cell_place *members; /* of the region being judged; room for every cell */
};

/* The finder starts zeroed. Finish it even if this fails. */
bool region_finder_init(struct region_finder *finder, const struct cell_grid *grid,
                        struct error *error);
void region_finder_finish(struct region_finder *finder);

/* Counts of cells. */
struct verdicts {
    size_t light;
    size_t kept;
};

/* Judges each connected region of changed cells that have been still for `settle_frames`, and
 * absorbs the ghosts and the light. */
struct verdicts regions_review(struct region_finder *finder, struct motion_model *model,
                               uint32_t settle_frames);
