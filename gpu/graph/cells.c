#include "gpu/graph/cells.h"

#include <stdlib.h>
#include <string.h>

bool stale_cells_init(struct stale_cells *cells, uint32_t width, uint32_t height,
                      enum outside outside, uint32_t slots, struct error *error)
{
    *cells = (struct stale_cells){outside, .stale = allocate(slots, sizeof *cells->stale, error)};
    for (; cells->stale && cells->slots < slots; cells->slots++) {
        if (!bitmask_init(&cells->stale[cells->slots], width, height, error))
            return false;
        bitmask_fill(&cells->stale[cells->slots]);
    }
    return cells->stale && bitmask_init(&cells->masked, width, height, error) &&
           bitmask_init(&cells->stored, width, height, error);
}

void stale_cells_finish(struct stale_cells *cells)
{
    for (uint32_t slot = 0; slot < cells->slots; slot++)
        bitmask_finish(&cells->stale[slot]);
    free(cells->stale);
    bitmask_finish(&cells->masked);
    bitmask_finish(&cells->stored);
}

bool stale_cells_advance(struct stale_cells *cells, uint32_t slot)
{
    struct bitmask *stale = &cells->stale[slot];
    bitmask_combine(stale, &cells->masked, COMBINE_OR);
    bool differs =
        memcmp(stale->words, cells->stored.words, bitmask_bytes(stale->width, stale->height)) != 0;
    bitmask_copy(&cells->stored, stale);
    for (uint32_t other = 0; cells->outside == OUTSIDE_HOLD && other < cells->slots; other++)
        bitmask_combine(&cells->stale[other], &cells->masked, COMBINE_OR);
    if (cells->outside == OUTSIDE_HOLD)
        bitmask_clear(stale);
    else if (cells->outside == OUTSIDE_CLEAR)
        bitmask_copy(stale, &cells->masked);
    return differs;
}
