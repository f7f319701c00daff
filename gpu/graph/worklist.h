/* The tasks that one frame needs: the tiles near its mask, and those that are stale in its slot.
 * The list is kept for as long as neither changes. One thread; updates allocate nothing. */
#pragma once

#include "gpu/cells.h"
#include "gpu/graph/levels.h"
#include "gpu/graph/schedule.h"

struct worklist {
    const struct graph *graph;
    const struct schedule *schedule;
    const struct allocator *allocator;

    /* One block, so that it goes to a device in one copy: each segment's number of tasks, by the
     * segment's number, and then the tasks in the schedule's order. */
    struct mapping memory;
    uint32_t *totals;
    struct task *tasks;
    size_t count;
    uint64_t edition; /* changes with the list */
    uint64_t bytes_fetched;
    uint64_t bytes_stored;
    uint64_t samples; /* of all the tasks but the fetches */

    struct bitmask camera_cells; /* a bit for each that has any of the camera's mask */
    struct stale_cells output_cells;
    bool is_outdated;
};

/* Finish it even if this fails. */
bool worklist_init(struct worklist *list, const struct graph *graph,
                   const struct schedule *schedule, uint32_t slots,
                   const struct allocator *allocator, struct error *error);
void worklist_finish(struct worklist *list);

/* After the masks have changed. */
void worklist_set_masks(struct worklist *list, struct levels *levels);

/* Brings the list up to date for a job that writes this slot. */
void worklist_prepare(struct worklist *list, uint32_t slot, uint64_t mask_version);

static inline size_t worklist_bytes(const struct worklist *list, size_t tasks)
{
    return (size_t)((uint8_t *)(list->tasks + tasks) - list->memory.host);
}
