#include "gpu/graph/worklist.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CELL_WIDTH = 32,
    CELL_HEIGHT = 8,
    ROW_WORDS = IMAGE_MAX_SIDE / CELL_WIDTH / 64
};

/* How a stage's rows and columns lie on a map of cells: sample i starts at origin + i * pitch
 * pixels, and is needed within `reach` of a cell that is set. */
struct demand {
    const struct bitmask *cells; /* NULL if it is needed everywhere */
    struct placement placement;
    double reach[2];
};

bool worklist_init(struct worklist *list, const struct graph *graph,
                   const struct schedule *schedule, uint32_t slots,
                   const struct allocator *allocator, struct error *error)
{
    const struct level *output = &graph->levels[graph->level_count - 1];
    size_t totals_bytes = round_up(schedule->segment_count * sizeof(uint32_t), sizeof(struct task));
    *list = (struct worklist){.graph = graph, .schedule = schedule, .allocator = allocator};
    if (!allocator->allocate(&list->memory,
                             totals_bytes + schedule->most_tasks * sizeof(struct task), error))
        return false;
    list->totals = memset(list->memory.host, 0, totals_bytes);
    list->tasks = (struct task *)(list->memory.host + totals_bytes);
    return bitmask_init(&list->camera_cells, divide_up(graph->levels[0].width, CELL_WIDTH),
                        divide_up(graph->levels[0].height, CELL_HEIGHT), error) &&
           stale_cells_init(&list->output_cells, divide_up(output->width, CELL_WIDTH),
                            divide_up(output->height, CELL_HEIGHT), graph->outside, slots, error);
}

void worklist_finish(struct worklist *list)
{
    if (list->allocator)
        list->allocator->release(&list->memory);
    bitmask_finish(&list->camera_cells);
    stale_cells_finish(&list->output_cells);
}

static void find_cells(struct bitmask *cells, struct traced_mask traced)
{
    cells_find(cells, (struct cell_size){CELL_WIDTH, CELL_HEIGHT}, &traced.mask, traced.outline,
               NULL);
}

void worklist_set_masks(struct worklist *list, struct levels *levels)
{
    find_cells(&list->camera_cells, levels_mask(levels, 0));
    if (list->graph->level_count == 1)
        bitmask_copy(&list->output_cells.masked, &list->camera_cells);
    else
        find_cells(&list->output_cells.masked, levels->output);
    list->is_outdated = true;
}

static struct demand demand_of(const struct worklist *list, const struct stage *stage)
{
    if (stage->kind == STAGE_store) {
        const struct plane_format *unit = &stage->args.plane.unit;
        return (struct demand){&list->output_cells.stored,
                               {.pitch = {unit->unit_width, unit->unit_height}}};
    }
    return (struct demand){isinf(stage->reach[0]) ? NULL : &list->camera_cells,
                           stage->placement,
                           {stage->reach[0], stage->reach[1]}};
}

static void add_tasks(struct worklist *list, const struct segment *segment, struct span columns,
                      uint32_t *fetches)
{
    const struct stage *stage = &list->graph->stages[segment->stage];
    int most = list->schedule->tiles[segment->stage].columns;
    int end = MIN(columns.end, (int)round_up(stage->size[0], STRETCH));
    for (int left = columns.begin; left < end; left += most) {
        list->tasks[list->count++] = (struct task){left,
                                                   MIN(left + most, end),
                                                   segment->rows.begin,
                                                   segment->rows.end,
                                                   segment->number,
                                                   segment->stage,
                                                   *fetches};
        list->totals[segment->number]++;
        *fetches += stage->kind == STAGE_fetch;
    }
    uint64_t samples = (uint64_t)MAX(MIN(end, stage->size[0]) - columns.begin, 0) *
                       (segment->rows.end - segment->rows.begin);
    if (stage->kind == STAGE_fetch)
        list->bytes_fetched += samples * stage->element_bytes;
    else
        list->samples += samples;
    if (stage->kind == STAGE_store)
        list->bytes_stored += samples * stage->element_bytes;
}

/* Which columns of cells matter to these rows. */
static void gather_cells(const struct demand *demand, struct span rows, uint64_t *any)
{
    const struct bitmask *cells = demand->cells;
    double top = demand->placement.origin[1] + rows.begin * demand->placement.pitch[1];
    double bottom = demand->placement.origin[1] + rows.end * demand->placement.pitch[1];
    int end = MIN((int)ceil((bottom + demand->reach[1]) / CELL_HEIGHT), (int)cells->height);
    for (int row = MAX((int)((top - demand->reach[1]) / CELL_HEIGHT), 0); row < end; row++)
        for (size_t word = 0; word < divide_up(cells->width, 64); word++)
            any[word] |= bitmask_row(cells, row)[word];
}

static void add_segment(struct worklist *list, const struct segment *segment, uint32_t *fetches)
{
    const struct stage *stage = &list->graph->stages[segment->stage];
    const struct span window = stage->window[0];
    int alignment = list->schedule->tiles[segment->stage].alignment;
    struct demand demand = demand_of(list, stage);
    list->totals[segment->number] = 0;
    if (!demand.cells) {
        add_tasks(
            list, segment,
            (struct span){window.begin & -alignment, (window.end + alignment - 1) & -alignment},
            fetches);
        return;
    }
    uint64_t any[ROW_WORDS] = {0};
    gather_cells(&demand, segment->rows, any);
    double scale = 1 / demand.placement.pitch[0];
    struct span pending = {0, 0};
    uint32_t left = 0;
    uint32_t right = 0;
    while (bits_next_run(any, demand.cells->width, &left, &right)) {
        double first =
            ((double)left * CELL_WIDTH - demand.reach[0] - demand.placement.origin[0]) * scale;
        double last =
            ((double)right * CELL_WIDTH + demand.reach[0] - demand.placement.origin[0]) * scale;
        if (last <= window.begin || first >= window.end)
            continue;
        int begin = (int)MAX(first, window.begin) & -alignment;
        if (begin > pending.end) {
            add_tasks(list, segment, pending, fetches);
            pending.begin = begin;
        }
        pending.end = ((int)ceil(MIN(last, window.end)) + alignment - 1) & -alignment;
    }
    add_tasks(list, segment, pending, fetches);
}

VECTORISED void worklist_prepare(struct worklist *list, uint32_t slot, uint64_t mask_version)
{
    if (!stale_cells_advance(&list->output_cells, slot, mask_version) && !list->is_outdated)
        return;
    uint32_t fetches = 0;
    list->count = 0;
    list->bytes_fetched = 0;
    list->bytes_stored = 0;
    list->samples = 0;
    for (size_t index = 0; index < list->schedule->length; index++)
        add_segment(list, &list->schedule->order[index], &fetches);
    list->edition++;
    list->is_outdated = false;
}
