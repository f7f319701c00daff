#include "gpu/graph/patch_list.h"

bool patch_list_init(struct patch_list *list, const struct patchwork *patchwork, uint32_t slots,
                     const struct allocator *allocator, struct error *error)
{
    const struct patch_layout *layout = &patchwork->layout;
    uint32_t cells = divide_up(layout->width, PATCH_CELL);
    uint32_t bands = divide_up(layout->height, layout->rows);
    *list = (struct patch_list){layout, allocator};
    return allocator->allocate(&list->memory, sizeof(struct patch) * cells * bands, error) &&
           bitmask_init(&list->bands, layout->width, bands, error) &&
           stale_cells_init(&list->cells, cells, bands, patchwork->graph->outside, slots, error);
}

void patch_list_finish(struct patch_list *list)
{
    if (list->allocator)
        list->allocator->release(&list->memory);
    bitmask_finish(&list->bands);
    stale_cells_finish(&list->cells);
}

void patch_list_set_mask(struct patch_list *list, const struct bitmask *mask,
                         const struct outline *outline)
{
    cells_find(&list->cells.masked, (struct cell_size){PATCH_CELL, list->layout->rows}, mask,
               outline, &list->bands);
    list->is_outdated = true;
}

/* `first` and `end` are cells. */
static struct patch make_patch(const struct patch_list *list, uint32_t band, uint32_t first,
                               uint32_t end)
{
    const uint64_t *any = bitmask_row(&list->bands, band);
    struct patch patch = {first * PATCH_CELL, MIN(end * PATCH_CELL, list->layout->width),
                          .band = band};
    while (first < end && !any[first])
        first++;
    while (first < end && !any[end - 1])
        end--;
    if (first < end) {
        patch.masked_left = first * PATCH_CELL + __builtin_ctzll(any[first]);
        patch.masked_right = end * PATCH_CELL - __builtin_clzll(any[end - 1]);
    }
    return patch;
}

void patch_list_prepare(struct patch_list *list, uint32_t slot, uint64_t mask_version)
{
    if (!stale_cells_advance(&list->cells, slot, mask_version) && !list->is_outdated)
        return;
    const struct bitmask *stored = &list->cells.stored;
    const uint32_t most = list->layout->columns / PATCH_CELL;
    struct patch *patches = (struct patch *)list->memory.host;
    list->count = 0;
    for (uint32_t band = 0; band < stored->height; band++) {
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(bitmask_row(stored, band), stored->width, &left, &right))
            for (; left < right; left += most)
                patches[list->count++] = make_patch(list, band, left, MIN(left + most, right));
    }
    list->edition++;
    list->is_outdated = false;
}
