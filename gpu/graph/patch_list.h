/* The patches that one frame needs: those that its mask touches, and those that are stale in its
 * slot. The list is kept for as long as neither changes. One thread; updates allocate nothing. */
#pragma once

#include "core/memory.h"
#include "gpu/cells.h"
#include "gpu/graph/patchwork.h"

struct patch_list {
    const struct patch_layout *layout;
    const struct allocator *allocator;
    struct mapping memory; /* of the patches, from the top down */
    size_t count;
    uint64_t edition;     /* changes with the list */
    struct bitmask bands; /* the union of each band's rows of the mask */
    struct stale_cells cells;
    bool is_outdated;
};

/* Finish it even if this fails. */
bool patch_list_init(struct patch_list *list, const struct patchwork *patchwork, uint32_t slots,
                     const struct allocator *allocator, struct error *error);
void patch_list_finish(struct patch_list *list);

/* After the output's mask has changed. */
void patch_list_set_mask(struct patch_list *list, const struct bitmask *mask,
                         const struct outline *outline);

/* Brings the list up to date for a job that writes this slot. */
void patch_list_prepare(struct patch_list *list, uint32_t slot, uint64_t mask_version);
