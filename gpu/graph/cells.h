/* An output made coarse, a bit for each cell: which cells a job must store, because its mask
 * touches them or they are stale in its slot. This is the rule of gpu/stale.h, on whole words. */
#pragma once

#include "core/outline.h"
#include "gpu/point.h"

struct stale_cells {
    enum outside outside;
    struct bitmask masked; /* the caller sets it */
    struct bitmask stored; /* by the last job */
    struct bitmask *stale; /* by slot */
    uint32_t slots;
};

/* The size is in cells. Finish it even if this fails; finishing a zeroed one is harmless. */
bool stale_cells_init(struct stale_cells *cells, uint32_t width, uint32_t height,
                      enum outside outside, uint32_t slots, struct error *error);
void stale_cells_finish(struct stale_cells *cells);

/* Records that a job writes this slot. Returns whether it stores other cells than the last. */
bool stale_cells_advance(struct stale_cells *cells, uint32_t slot);
