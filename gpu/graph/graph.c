#include "gpu/graph/graph.h"

#include <math.h>
#include <stdlib.h>

void graph_destroy(struct graph *graph)
{
    for (int index = 0; graph && index < graph->image_count; index++)
        free(graph->images[index].data);
    free(graph);
}

struct span stage_sources(const struct graph *graph, const struct stage_input *input, int axis,
                          struct span outputs)
{
    const struct image *image = &graph->images[input->image];
    int side = graph->stages[image->producer].size[axis];
    if (input->is_whole)
        return (struct span){0, side};
    struct span samples = axis_sources(&input->axis[axis], outputs, image->size[axis]);
    /* The columns of a fetch are units, which have two samples of 4:2:2's luma. */
    int step = image->size[axis] > side ? 2 : 1;
    return (struct span){samples.begin / step, (samples.end + step - 1) / step};
}

static void widen_need(struct stage *stage, int axis, struct span window, double reach)
{
    struct span *own = &stage->window[axis];
    if (window.begin >= window.end)
        return;
    if (own->begin < own->end)
        window = (struct span){MIN(own->begin, window.begin), MAX(own->end, window.end)};
    *own = window;
    stage->reach[axis] = fmax(stage->reach[axis], reach);
}

static void pass_need_on(struct graph *graph, const struct stage *stage,
                         const struct stage_input *input)
{
    struct stage *producer = &graph->stages[graph->images[input->image].producer];
    /* `keep` shows a store's second half of inputs everywhere; the rest only under its mask. */
    bool is_background =
        stage->kind == STAGE_store && input - stage->inputs >= stage->input_count / 2;
    for (int axis = 0; axis < 2; axis++) {
        const struct axis *map = &input->axis[axis];
        double pitch = graph->images[input->image].placement.pitch[axis];
        double reach = stage->reach[axis] + map->halo * pitch;
        if (map->from != map->to && stage->kind != STAGE_store)
            reach += stage->placement.pitch[axis] + pitch;
        if (input->is_whole)
            reach = stage->slack[axis];
        if (is_background || pitch == 0)
            reach = INFINITY;
        widen_need(producer, axis, stage_sources(graph, input, axis, stage->window[axis]), reach);
    }
}

void graph_find_needs(struct graph *graph)
{
    for (struct stage *stage = graph->stages + graph->stage_count; stage-- > graph->stages;) {
        for (int axis = 0; axis < 2; axis++) {
            if (stage->is_result)
                widen_need(stage, axis, (struct span){0, stage->size[axis]}, stage->slack[axis]);
            if (stage->runs_everywhere || stage->placement.pitch[axis] == 0)
                stage->reach[axis] = INFINITY;
        }
        for (int index = 0; stage_is_needed(stage) && index < stage->input_count; index++)
            if (graph->images[stage->inputs[index].image].producer >= 0)
                pass_need_on(graph, stage, &stage->inputs[index]);
    }
}

uint32_t stage_array_bytes(const struct stage *stage, int columns)
{
    int halo = stage->input_count > 0 ? stage->inputs[0].axis[0].halo : 0;
    return round_up((size_t)(columns + 2 * halo + STRETCH) * stage->element_bytes, 32);
}

struct bound_stage stage_bind(const struct graph *graph, const struct stage *stage, int columns,
                              const struct view *views)
{
    const struct level *level = &graph->levels[stage->level];
    bool is_output = stage->level + 1 == graph->level_count;
    struct bound_stage bound = {
        .kind = stage->kind,
        .full_scale = stage->full_scale,
        .array_bytes = stage_array_bytes(stage, columns),
        .arrays = (uint32_t)stage->arrays,
        .mask = {is_output ? 0 : level->offset, bitmask_bytes(level->width, 1),
                 stage->mask_shift[0], stage->mask_shift[1], is_output},
        .args = stage->args,
    };
    for (int index = 0; index < stage->input_count; index++)
        bound.in[index] = views[stage->inputs[index].image];
    for (int index = 0; index < stage->output_count; index++)
        bound.out[index] = views[stage->outputs[index]];
    return bound;
}
