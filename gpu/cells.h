/* An output made coarse, a bit for each cell: which cells a job must store, because its mask
 * touches them or they are stale in its slot. One thread; only init allocates. */
#pragma once

#include "core/outline.h"
#include "gpu/stale.h"

struct stale_cells {
    enum outside outside;
    struct bitmask masked; /* the caller sets it */
    struct bitmask stored; /* by the last job */
    struct bitmask *stale; /* by slot */
    uint64_t *versions;    /* by slot: of the mask that it was last written under */
    uint32_t slots;
    bool outside_is_there; /* the last job need write only inside its mask */
};

/* The size is in cells. Finish it even if this fails; finishing a zeroed one is harmless. */
bool stale_cells_init(struct stale_cells *cells, uint32_t width, uint32_t height,
                      enum outside outside, uint32_t slots, struct error *error);
void stale_cells_finish(struct stale_cells *cells);

/* Records that a job writes this slot. Returns whether it stores other cells than the last. */
bool stale_cells_advance(struct stale_cells *cells, uint32_t slot, uint64_t mask_version);

/* In pixels. The width is 32 or 64. */
struct cell_size {
    uint32_t width, height;
};

/* Sets the cells that a mask touches. If `bands` is not NULL, it gets the union of the mask's rows
 * for each row of cells. */
void cells_find(struct bitmask *cells, struct cell_size size, const struct bitmask *mask,
                const struct outline *outline, struct bitmask *bands);
