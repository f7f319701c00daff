#include "gpu/cells.h"

#include <stdlib.h>
#include <string.h>

bool stale_cells_init(struct stale_cells *cells, uint32_t width, uint32_t height,
                      enum outside outside, uint32_t slots, struct error *error)
{
    *cells = (struct stale_cells){outside, .stale = allocate(slots, sizeof *cells->stale, error)};
    cells->versions = allocate(slots, sizeof *cells->versions, error);
    for (; cells->stale && cells->slots < slots; cells->slots++) {
        if (!bitmask_init(&cells->stale[cells->slots], width, height, error))
            return false;
        bitmask_fill(&cells->stale[cells->slots]);
    }
    return cells->stale && cells->versions && bitmask_init(&cells->masked, width, height, error) &&
           bitmask_init(&cells->stored, width, height, error);
}

void stale_cells_finish(struct stale_cells *cells)
{
    for (uint32_t slot = 0; slot < cells->slots; slot++)
        bitmask_finish(&cells->stale[slot]);
    free(cells->stale);
    free(cells->versions);
    bitmask_finish(&cells->masked);
    bitmask_finish(&cells->stored);
}

bool stale_cells_advance(struct stale_cells *cells, uint32_t slot, uint64_t mask_version)
{
    cells->outside_is_there = cells->outside == OUTSIDE_CLEAR && mask_version != 0 &&
                              mask_version == cells->versions[slot];
    cells->versions[slot] = mask_version;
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

void cells_find(struct bitmask *cells, const struct bitmask *mask, const struct outline *outline,
                uint32_t rows, struct bitmask *bands)
{
    enum {
        COLUMN_CELLS = OUTLINE_COLUMN_PIXELS / 64
    };
    bitmask_clear(cells);
    for (uint32_t band = 0; band < cells->height; band++) {
        uint64_t own[IMAGE_MAX_SIDE / 64];
        uint64_t *any = bands ? bitmask_row(bands, band) : own;
        uint64_t *row = bitmask_row(cells, band);
        uint64_t columns =
            outline_gather(mask, outline, band * rows, MIN((band + 1) * rows, mask->height), any);
        for (; columns; columns &= columns - 1) {
            size_t first = (size_t)__builtin_ctzll(columns) * COLUMN_CELLS;
            uint64_t bits = 0;
            for (size_t cell = 0; cell < COLUMN_CELLS; cell++)
                bits |= (uint64_t)(any[first + cell] != 0) << cell;
            row[first / 64] |= bits << first % 64;
        }
    }
}
