#include "gpu/cells.h"

#include <stdlib.h>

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

VECTORISED bool stale_cells_advance(struct stale_cells *cells, uint32_t slot, uint64_t mask_version)
{
    const enum outside outside = cells->outside;
    cells->outside_is_there =
        outside == OUTSIDE_CLEAR && mask_version != 0 && mask_version == cells->versions[slot];
    cells->versions[slot] = mask_version;
    const size_t words = (size_t)cells->masked.stride * cells->masked.height;
    const uint64_t *masked = cells->masked.words;
    uint64_t *stale = cells->stale[slot].words;
    uint64_t *stored = cells->stored.words;
    uint64_t differences = 0;
    uint64_t any_outdated = 0;
    for (size_t word = 0; word < words; word++) {
        struct stale_change change = stale_change(outside, stale[word], masked[word]);
        differences |= stored[word] ^ change.written;
        any_outdated |= change.stale_elsewhere;
        stored[word] = change.written;
        stale[word] = change.stale;
    }
    for (uint32_t other = 0; any_outdated && other < cells->slots; other++)
        if (other != slot)
            bitmask_combine(&cells->stale[other], &cells->masked, COMBINE_OR);
    return differences != 0;
}

/* One row of cells, from the union of its rows of the mask, and that union's outline. */
PORTABLE void find_in_band(uint64_t *row, const uint64_t *any, uint64_t columns, const size_t width)
{
    const size_t column_cells = OUTLINE_COLUMN_PIXELS / width;
    for (; columns; columns &= columns - 1) {
        size_t first = (size_t)__builtin_ctzll(columns) * column_cells;
        uint64_t bits = 0;
        for (size_t cell = 0; cell < column_cells; cell++) {
            uint64_t pixels =
                width == 64 ? any[first + cell] : ((const uint32_t *)any)[first + cell];
            bits |= (uint64_t)(pixels != 0) << cell;
        }
        row[first / 64] |= bits << first % 64;
    }
}

VECTORISED void cells_find(struct bitmask *cells, struct cell_size size, const struct bitmask *mask,
                           const struct outline *outline, struct bitmask *bands)
{
    bitmask_clear(cells);
    for (uint32_t band = 0; band < cells->height; band++) {
        uint64_t own[IMAGE_MAX_SIDE / 64];
        uint64_t *any = bands ? bitmask_row(bands, band) : own;
        uint32_t top = band * size.height;
        uint64_t columns =
            outline_gather(mask, outline, top, MIN(top + size.height, mask->height), any);
        if (size.width == 64)
            find_in_band(bitmask_row(cells, band), any, columns, 64);
        else
            find_in_band(bitmask_row(cells, band), any, columns, 32);
    }
}
