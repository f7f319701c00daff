#include "gpu/graph/schedule.h"

#include <stdlib.h>

#include "gpu/stages/crew.h"

struct sorter {
    const struct graph *graph;
    const struct tiling *tiling;
    struct schedule *schedule;
    size_t link_bytes; /* of the larger frame, in or out */
    int rows_done[MAX_STAGES];
};

static size_t scratch_bytes(const struct stage *stage, int columns)
{
    return MAX((size_t)CREW_ROWS * stage->arrays * stage_array_bytes(stage, columns),
               (size_t)stage->tile_bytes);
}

static struct stage_tiles size_tiles(const struct stage *stage, const struct tiling *tiling)
{
    struct stage_tiles tiles = {.columns = tiling->tile_columns, .alignment = STRETCH};
    if (stage->kind == STAGE_fetch || stage->kind == STAGE_store)
        tiles.alignment = stage->element_bytes % 2 ? RUN_BYTES : STRETCH;
    if (stage->kind == STAGE_fetch && tiling->fetch_bytes > 0)
        tiles.columns =
            (int)MAX(tiling->fetch_bytes / stage->element_bytes / RUN_BYTES, 1) * RUN_BYTES;
    while (tiles.columns > tiles.alignment &&
           scratch_bytes(stage, tiles.columns) > tiling->scratch_bytes)
        tiles.columns /= 2;
    if (stage->tile_columns > 0)
        tiles.columns = tiles.alignment = stage->tile_columns;
    return tiles;
}

/* A ring must hold everything from the oldest row still to be read to the newest written. */
static void keep_rows(struct sorter *sorter, int index, int oldest)
{
    const struct image *image = &sorter->graph->images[index];
    uint32_t *rows = &sorter->schedule->image_rows[index];
    while (*rows < (uint32_t)image->size[1] &&
           (int)*rows < sorter->rows_done[image->producer] - oldest)
        *rows = MIN(2 * *rows, (uint32_t)image->size[1]);
}

/* How far a stage runs ahead of its readers, so that they seldom wait: the rows that pass while
 * one of its tiles is worked on. Tall bands take longer. */
static int lead_rows(const struct sorter *sorter, const struct stage *stage)
{
    size_t bytes = sorter->tiling->lead_bytes * (1 + stage->band_rows / 32);
    return (int)MIN(bytes * stage->size[1] / MAX(sorter->link_bytes, 1), (size_t)stage->size[1]);
}

static void add_rows(struct sorter *sorter, int index, int end);

static void add_band(struct sorter *sorter, int index)
{
    const struct graph *graph = sorter->graph;
    const struct stage *stage = &graph->stages[index];
    struct schedule *schedule = sorter->schedule;
    int top = sorter->rows_done[index];
    struct segment segment = {index,
                              {top, MIN(top + stage->band_rows, stage->size[1])},
                              schedule->tiles[index].first_segment + top / stage->band_rows};
    struct span sources[MAX_STAGE_INPUTS] = {{0}};
    for (int at = 0; at < stage->input_count; at++) {
        int source = graph->images[stage->inputs[at].image].producer;
        if (source < 0)
            continue;
        const struct stage *producer = &graph->stages[source];
        sources[at] = stage_sources(graph, &stage->inputs[at], 1, segment.rows);
        add_rows(sorter, source, sources[at].end + lead_rows(sorter, producer));
        uint32_t first = sources[at].begin / producer->band_rows;
        schedule->waits[segment.number].input[at].first =
            schedule->tiles[source].first_segment + first;
        schedule->waits[segment.number].input[at].count =
            divide_up(sources[at].end, producer->band_rows) - first;
    }
    sorter->rows_done[index] = segment.rows.end;
    for (int at = 0; at < stage->input_count; at++)
        if (sources[at].begin < sources[at].end)
            keep_rows(sorter, stage->inputs[at].image, sources[at].begin);
    for (int at = 0; at < stage->output_count; at++)
        keep_rows(sorter, stage->outputs[at], top);
    schedule->order[schedule->length++] = segment;
    schedule->most_tasks += divide_up(stage->size[0], schedule->tiles[index].alignment) / 2 +
                            divide_up(stage->size[0], schedule->tiles[index].columns);
}

/* Adds a stage's bands up to a row, each right after what it needs. */
static void add_rows(struct sorter *sorter, int index, int end)
{
    const struct stage *stage = &sorter->graph->stages[index];
    while (stage_is_needed(stage) && sorter->rows_done[index] < MIN(end, stage->window[1].end))
        add_band(sorter, index);
}

/* The results advance down the frame together, so that the stages that they share run once. */
static void sort_segments(struct sorter *sorter)
{
    const struct graph *graph = sorter->graph;
    int steps = (int)divide_up(graph->stages[0].size[1], CREW_ROWS);
    for (int step = 1; step <= steps; step++)
        for (int index = 0; index < graph->stage_count; index++)
            if (graph->stages[index].is_result)
                add_rows(sorter, index, graph->stages[index].size[1] * step / steps);
}

static size_t frame_bytes(const struct graph *graph, enum stage_kind kind)
{
    size_t bytes = 0;
    for (const struct stage *stage = graph->stages; stage < graph->stages + graph->stage_count;
         stage++)
        bytes +=
            stage->kind == kind ? (size_t)stage->args.plane.layout.row_bytes * stage->size[1] : 0;
    return bytes;
}

struct schedule *schedule_create(const struct graph *graph, const struct tiling *tiling,
                                 struct error *error)
{
    struct schedule *schedule = allocate(1, sizeof *schedule, error);
    if (!schedule)
        return NULL;
    struct sorter sorter = {graph, tiling, schedule,
                            MAX(frame_bytes(graph, STAGE_fetch), frame_bytes(graph, STAGE_store))};
    for (int index = 0; index < graph->stage_count; index++) {
        const struct stage *stage = &graph->stages[index];
        schedule->tiles[index] = size_tiles(stage, tiling);
        schedule->tiles[index].first_segment = schedule->segment_count;
        schedule->segment_count += divide_up(stage->size[1], stage->band_rows);
        schedule->scratch_bytes =
            MAX(schedule->scratch_bytes, scratch_bytes(stage, schedule->tiles[index].columns));
        sorter.rows_done[index] = stage->window[1].begin / stage->band_rows * stage->band_rows;
    }
    for (int index = 0; index < graph->image_count; index++) {
        const struct image *image = &graph->images[index];
        bool is_unused = image->producer >= 0 && !stage_is_needed(&graph->stages[image->producer]);
        bool is_ring = image->role == IMAGE_WORK && (tiling->is_sequential || is_unused);
        schedule->image_rows[index] = is_ring || image->is_one_row ? 1 : (uint32_t)image->size[1];
    }
    schedule->order = allocate(schedule->segment_count, sizeof *schedule->order, error);
    schedule->waits = allocate(schedule->segment_count, sizeof *schedule->waits, error);
    if (!schedule->order || !schedule->waits) {
        schedule_destroy(schedule);
        return NULL;
    }
    sort_segments(&sorter);
    return schedule;
}

void schedule_destroy(struct schedule *schedule)
{
    if (!schedule)
        return;
    free(schedule->order);
    free(schedule->waits);
    free(schedule);
}

void schedule_bind(const struct schedule *schedule, const struct graph *graph,
                   uint8_t *const *addresses, struct bound_stage *stages)
{
    struct view views[MAX_IMAGES];
    for (int index = 0; index < graph->image_count; index++) {
        views[index] = image_view(&graph->images[index], addresses[index]);
        if (schedule->image_rows[index] < (uint32_t)views[index].height)
            views[index].row_mask = schedule->image_rows[index] - 1;
    }
    for (int index = 0; index < graph->stage_count; index++)
        stages[index] =
            stage_bind(graph, &graph->stages[index], schedule->tiles[index].columns, views);
}
