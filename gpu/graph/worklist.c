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

static bool cells_init(struct bitmask *cells, const struct level *level, struct error *error)
{
    return bitmask_init(cells, divide_up(level->width, CELL_WIDTH),
                        divide_up(level->height, CELL_HEIGHT), error);
}

bool worklist_init(struct worklist *list, const struct graph *graph,
                   const struct schedule *schedule, uint32_t slots,
                   const struct allocator *allocator, struct error *error)
{
    const struct level *output = &graph->levels[graph->level_count - 1];
    size_t totals_bytes = round_up(schedule->segment_count * sizeof(uint32_t), sizeof(struct task));
    *list = (struct worklist){.graph = graph, .schedule = schedule, .allocator = allocator};
    list->stale_cells = allocate(slots, sizeof *list->stale_cells, error);
    if (!list->stale_cells ||
        !allocator->allocate(&list->memory,
                             totals_bytes + schedule->most_tasks * sizeof(struct task), error))
        return false;
    list->totals = memset(list->memory.host, 0, totals_bytes);
    list->tasks = (struct task *)(list->memory.host + totals_bytes);
    for (; list->slots < slots; list->slots++) {
        if (!cells_init(&list->stale_cells[list->slots], output, error))
            return false;
        bitmask_fill(&list->stale_cells[list->slots]);
    }
    return cells_init(&list->camera_cells, &graph->levels[0], error) &&
           cells_init(&list->output_cells, output, error) &&
           cells_init(&list->stored_cells, output, error);
}

void worklist_finish(struct worklist *list)
{
    if (list->allocator)
        list->allocator->release(&list->memory);
    for (uint32_t slot = 0; slot < list->slots; slot++)
        bitmask_finish(&list->stale_cells[slot]);
    free(list->stale_cells);
    bitmask_finish(&list->camera_cells);
    bitmask_finish(&list->output_cells);
    bitmask_finish(&list->stored_cells);
}

VECTORISED static void find_cells(struct bitmask *cells, const struct bitmask *mask,
                                  const struct outline *outline)
{
    enum {
        COLUMN_CELLS = OUTLINE_COLUMN_PIXELS / CELL_WIDTH
    };
    typedef uint32_t cell_bits __attribute__((may_alias));
    bitmask_clear(cells);
    for (uint32_t row = 0; row < cells->height; row++) {
        uint32_t top = row * CELL_HEIGHT;
        uint32_t bottom = MIN(top + CELL_HEIGHT, mask->height);
        uint64_t columns = 0;
        for (uint32_t y = top; y < bottom; y += 2)
            columns |= outline_row(outline, y);
        for (; columns; columns &= columns - 1) {
            size_t column = (size_t)__builtin_ctzll(columns);
            uint32_t any[COLUMN_CELLS] = {0};
            for (uint32_t y = top; y < bottom; y++)
                for (size_t cell = 0; cell < COLUMN_CELLS; cell++)
                    any[cell] |=
                        ((const cell_bits *)bitmask_row(mask, y))[column * COLUMN_CELLS + cell];
            for (size_t cell = 0; cell < COLUMN_CELLS; cell++)
                ((uint8_t *)bitmask_row(cells, row))[column] |= (uint8_t)((any[cell] != 0) << cell);
        }
    }
}

void worklist_set_masks(struct worklist *list, const struct bitmask *camera,
                        const struct outline *camera_outline, const struct bitmask *output,
                        const struct outline *output_outline)
{
    find_cells(&list->camera_cells, camera, camera_outline);
    if (list->graph->level_count == 1)
        bitmask_copy(&list->output_cells, &list->camera_cells);
    else
        find_cells(&list->output_cells, output, output_outline);
    list->is_outdated = true;
}

static struct demand demand_of(const struct worklist *list, const struct stage *stage)
{
    if (stage->kind == STAGE_store) {
        const struct plane_format *unit = &stage->args.plane.unit;
        return (struct demand){&list->stored_cells,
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
    uint64_t bytes = (uint64_t)MAX(MIN(end, stage->size[0]) - columns.begin, 0) *
                     stage->element_bytes * (segment->rows.end - segment->rows.begin);
    list->bytes_fetched += stage->kind == STAGE_fetch ? bytes : 0;
    list->bytes_stored += stage->kind == STAGE_store ? bytes : 0;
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

/* The rule of gpu/stale.h, on whole words. Returns whether other cells are to be stored than last.
 */
static bool advance_stale(struct worklist *list, uint32_t slot)
{
    enum outside outside = list->graph->outside;
    struct bitmask *stale = &list->stale_cells[slot];
    bitmask_combine(stale, &list->output_cells, COMBINE_OR);
    bool differs = memcmp(stale->words, list->stored_cells.words,
                          bitmask_bytes(stale->width, stale->height)) != 0;
    bitmask_copy(&list->stored_cells, stale);
    for (uint32_t other = 0; outside == OUTSIDE_HOLD && other < list->slots; other++)
        bitmask_combine(&list->stale_cells[other], &list->output_cells, COMBINE_OR);
    if (outside == OUTSIDE_HOLD)
        bitmask_clear(stale);
    else if (outside == OUTSIDE_CLEAR)
        bitmask_copy(stale, &list->output_cells);
    return differs;
}

VECTORISED void worklist_prepare(struct worklist *list, uint32_t slot)
{
    if (!advance_stale(list, slot) && !list->is_outdated)
        return;
    uint32_t fetches = 0;
    list->count = 0;
    list->bytes_fetched = 0;
    list->bytes_stored = 0;
    for (size_t index = 0; index < list->schedule->length; index++)
        add_segment(list, &list->schedule->order[index], &fetches);
    list->edition++;
    list->is_outdated = false;
}
