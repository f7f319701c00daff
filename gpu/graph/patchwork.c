#include "gpu/graph/patchwork.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_STAGES 40

/* Halos may make the patches fetch this many times the frame. */
#define MOST_OVERLAP 2.5

/* More than this cannot be counted in a report. */
#define MOST_FETCHED_BYTES 4e9

/* Columns and rows, the best first. */
static const uint32_t sizes[][2] = {{256, 16}, {128, 16}, {128, 8}, {64, 8}, {64, 4}};

static bool is_local(const struct graph *graph)
{
    bool local = graph->stage_count <= MOST_STAGES;
    for (const struct stage *stage = graph->stages; stage < graph->stages + graph->stage_count;
         stage++)
        local &= stage->kind < FIRST_STAGE_NOT_LOCAL &&
                 (stage->kind != STAGE_under_mask || stage->level + 1 == graph->level_count);
    return local;
}

/* Along one axis, what each stage must make for these pixels of the output. */
static void find_needs(const struct graph *graph, int axis, struct span pixels, struct span *needs)
{
    for (int index = 0; index < graph->stage_count; index++)
        needs[index] = (struct span){graph->stages[index].size[axis], 0};
    for (int index = graph->stage_count; index-- > 0;) {
        const struct stage *stage = &graph->stages[index];
        if (stage->kind == STAGE_store) {
            const struct plane_format *unit = &stage->args.plane.unit;
            int side = axis == 0 ? unit->unit_width : unit->unit_height;
            needs[index] = (struct span){pixels.begin / side, (int)divide_up(pixels.end, side)};
        }
        for (int at = 0; needs[index].begin < needs[index].end && at < stage->input_count; at++) {
            int producer = graph->images[stage->inputs[at].image].producer;
            if (producer < 0)
                continue;
            struct span sources = stage_sources(graph, &stage->inputs[at], axis, needs[index]);
            if (sources.begin < sources.end)
                needs[producer] = (struct span){MIN(needs[producer].begin, sources.begin),
                                                MAX(needs[producer].end, sources.end)};
        }
    }
}

static void find_reaches(const struct graph *graph, int axis, int side, int step,
                         struct patch_reach *reaches)
{
    for (int place = 0; place < side; place += step) {
        struct span later[MOST_STAGES];
        struct span earlier[MOST_STAGES];
        find_needs(graph, axis, (struct span){place, side}, later);
        find_needs(graph, axis, (struct span){0, MIN(place + step, side)}, earlier);
        for (int stage = 0; stage < graph->stage_count; stage++)
            *reaches++ = (struct patch_reach){later[stage].begin, earlier[stage].end};
    }
}

static int widest_part(const struct patchwork *patchwork, int stage)
{
    const struct patch_layout *layout = &patchwork->layout;
    const struct patch_reach *reaches = patchwork->reaches + stage;
    int alignment = patchwork->stages[stage].alignment;
    int widest = 0;
    for (uint32_t left = 0; left < layout->width; left += PATCH_CELL) {
        uint32_t last = MIN(left + layout->columns, layout->width) - 1;
        int begin = reaches[(size_t)left / PATCH_GRAIN * layout->stage_count].begin & -alignment;
        int end = reaches[(size_t)last / PATCH_GRAIN * layout->stage_count].end;
        widest = MAX(widest, (int)round_up(end, alignment) - begin);
    }
    return widest;
}

static int tallest_part(const struct patchwork *patchwork, int stage)
{
    const struct patch_layout *layout = &patchwork->layout;
    int tallest = 0;
    for (size_t band = 0; band < divide_up(layout->height, layout->rows); band++) {
        struct patch_reach rows = patchwork->row_reaches[band * layout->stage_count + stage];
        tallest = MAX(tallest, rows.end - rows.begin);
    }
    return tallest;
}

static uint32_t take(struct patch_layout *layout, size_t bytes)
{
    uint32_t offset = layout->bytes;
    layout->bytes = (uint32_t)MIN(offset + round_up(bytes, 16), PATCH_BLOCK_BYTES + 1);
    return offset;
}

/* Stages work in whole stretches, so they read somewhat past what they need, on both sides. */
static size_t margin_bytes(const struct graph *graph, int image)
{
    size_t stretches = 0;
    for (const struct stage *stage = graph->stages; stage < graph->stages + graph->stage_count;
         stage++)
        for (const struct stage_input *input = stage->inputs;
             input < stage->inputs + stage->input_count; input++)
            if (input->image == image)
                stretches = MAX(stretches, 1 + divide_up(input->axis[0].from, input->axis[0].to));
    return stretches * STRETCH * graph->images[image].type;
}

static int column_bytes(const struct graph *graph, const struct image *image)
{
    return (image->size[0] > graph->stages[image->producer].size[0] ? 2 : 1) * (int)image->type;
}

static void place_outputs(struct patchwork *patchwork, int index, size_t rows)
{
    const struct graph *graph = patchwork->graph;
    const struct stage *stage = &graph->stages[index];
    for (int at = 0; at < stage->output_count; at++) {
        int output = stage->outputs[at];
        const struct image *image = &graph->images[output];
        struct view *window = &patchwork->windows[output];
        size_t margin = margin_bytes(graph, output);
        *window = image_view(image, NULL);
        window->stride = (uint32_t)(patchwork->stage_columns[index] * column_bytes(graph, image));
        take(&patchwork->layout, margin);
        patchwork->window_offsets[output] =
            take(&patchwork->layout, window->stride * MAX(rows, 1) + margin);
    }
}

/* Returns whether patches of this size fit, and are worth their halos. */
static bool lay_out(struct patchwork *patchwork, const uint32_t size[2])
{
    const struct graph *graph = patchwork->graph;
    struct patch_layout *layout = &patchwork->layout;
    layout->columns = size[0];
    layout->rows = size[1];
    find_reaches(graph, 1, (int)layout->height, (int)layout->rows, patchwork->row_reaches);
    layout->bytes = layout->stage_count * (sizeof(struct patch_stage) + sizeof(struct patch_part));
    layout->mask_stride = round_up(layout->columns / 8, 16) + 16;
    layout->mask_offset = take(layout, (size_t)layout->mask_stride * layout->rows);

    size_t scratch_bytes = 0;
    double fetched = 0;
    double frame = 0;
    for (int index = 0; index < graph->stage_count; index++) {
        const struct stage *stage = &graph->stages[index];
        int columns = patchwork->stage_columns[index] = widest_part(patchwork, index);
        int rows = tallest_part(patchwork, index);
        place_outputs(patchwork, index, rows);
        scratch_bytes =
            MAX(scratch_bytes, (size_t)stage->arrays * stage_array_bytes(stage, columns));
        if (stage->kind != STAGE_fetch)
            continue;
        struct patch_stage *fetch = &patchwork->stages[index];
        fetch->copy_stride = (uint32_t)columns * stage->element_bytes + 16;
        fetch->copy_offset = take(layout, (size_t)fetch->copy_stride * rows);
        fetched += (double)columns * rows * stage->element_bytes;
        frame += (double)round_up(stage->size[0], layout->columns) *
                 (double)round_up(stage->size[1], layout->rows) * stage->element_bytes;
    }
    layout->scratch_offset = take(layout, PATCH_WARPS * scratch_bytes);
    fetched *= (double)divide_up(layout->width, layout->columns) *
               (double)divide_up(layout->height, layout->rows);
    return layout->bytes <= PATCH_BLOCK_BYTES &&
           fetched <= fmin(MOST_OVERLAP * frame, MOST_FETCHED_BYTES);
}

void patchwork_destroy(struct patchwork *patchwork)
{
    if (!patchwork)
        return;
    free(patchwork->reaches);
    free(patchwork->stages);
    free(patchwork->stage_columns);
    free(patchwork->windows);
    free(patchwork->window_offsets);
    free(patchwork);
}

static bool allocate_tables(struct patchwork *patchwork, struct error *error)
{
    const struct patch_layout *layout = &patchwork->layout;
    size_t stages = layout->stage_count;
    size_t images = (size_t)patchwork->graph->image_count;
    size_t grains = divide_up(layout->width, PATCH_GRAIN);
    patchwork->reach_count =
        (grains + divide_up(layout->height, sizes[COUNT_OF(sizes) - 1][1])) * stages;
    patchwork->reaches = allocate(patchwork->reach_count, sizeof *patchwork->reaches, error);
    patchwork->stages = allocate(stages, sizeof *patchwork->stages, error);
    patchwork->stage_columns = allocate(stages, sizeof *patchwork->stage_columns, error);
    patchwork->windows = allocate(images, sizeof *patchwork->windows, error);
    patchwork->window_offsets = allocate(images, sizeof *patchwork->window_offsets, error);
    if (!patchwork->reaches)
        return false;
    patchwork->row_reaches = patchwork->reaches + grains * stages;
    return patchwork->stages && patchwork->stage_columns && patchwork->windows &&
           patchwork->window_offsets;
}

bool patchwork_create(struct patchwork **made, const struct graph *graph, struct error *error)
{
    *made = NULL;
    if (!is_local(graph))
        return true;
    struct patchwork *patchwork = allocate(1, sizeof *patchwork, error);
    if (!patchwork)
        return false;
    const struct level *output = &graph->levels[graph->level_count - 1];
    *patchwork = (struct patchwork){graph, {graph->stage_count, output->width, output->height}};
    bool good = allocate_tables(patchwork, error);
    for (int index = 0; good && index < graph->stage_count; index++) {
        const struct stage *stage = &graph->stages[index];
        patchwork->stages[index].alignment = stage->kind == STAGE_fetch ? 16 : STRETCH;
        patchwork->stages[index].ignores_mask =
            stage->kind == STAGE_store || isinf(stage->reach[0]);
    }
    if (good)
        find_reaches(graph, 0, (int)output->width, PATCH_GRAIN, patchwork->reaches);
    for (size_t index = 0; good && !*made && index < COUNT_OF(sizes); index++)
        if (lay_out(patchwork, sizes[index]))
            *made = patchwork;
    if (!*made)
        patchwork_destroy(patchwork);
    return good;
}

static struct patch_window window_of(const struct patchwork *patchwork, int index)
{
    const struct image *image = &patchwork->graph->images[index];
    if (image->role != IMAGE_WORK)
        return (struct patch_window){0};
    return (struct patch_window){patchwork->window_offsets[index], image->producer,
                                 column_bytes(patchwork->graph, image)};
}

void patchwork_bind(const struct patchwork *patchwork, uint8_t *const *addresses,
                    struct patch_stage *stages)
{
    const struct graph *graph = patchwork->graph;
    struct view views[MAX_IMAGES];
    for (int index = 0; index < graph->image_count; index++)
        views[index] = graph->images[index].role == IMAGE_WORK
                           ? patchwork->windows[index]
                           : image_view(&graph->images[index], addresses[index]);
    for (int index = 0; index < graph->stage_count; index++) {
        const struct stage *stage = &graph->stages[index];
        struct patch_stage *own = memcpy(&stages[index], &patchwork->stages[index], sizeof *own);
        own->bound = stage_bind(graph, stage, patchwork->stage_columns[index], views);
        if (stage->kind == STAGE_store)
            own->bound.mask.stride = patchwork->layout.mask_stride;
        for (int at = 0; at < stage->input_count; at++)
            own->windows[at] = window_of(patchwork, stage->inputs[at].image);
        for (int at = 0; at < stage->output_count; at++)
            own->windows[MAX_STAGE_INPUTS + at] = window_of(patchwork, stage->outputs[at]);
    }
}
