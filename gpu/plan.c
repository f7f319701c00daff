#include "gpu/plan.h"

#include <string.h>

#include "gpu/ops/op.h"

static void lay_out_strips(struct point_pass *pass, const struct image_layout *layout)
{
    const struct format *format = layout->shape.format;
    pass->band_height = format->group_height;
    pass->bands = divide_up(layout->shape.height, format->group_height);
    for (uint32_t plane = 0; plane < format->planes; plane++) {
        uint32_t row_step = format->group_height / format->plane[plane].unit_height;
        for (uint32_t row = 0; row < row_step; row++)
            pass->strips[pass->strip_count++] = (struct strip){
                .plane = plane,
                .first_row = row,
                .row_step = row_step,
                .bands = divide_up(layout->plane[plane].rows - row, row_step),
                .unit = format->plane[plane],
            };
    }
}

static const struct element *element_of(const struct item *item)
{
    return item->common;
}

static const struct op_class *op_of(const struct item *item)
{
    return (const struct op_class *)item->kind;
}

static bool check_fits(const struct op_class *op, const struct format *format, struct error *error)
{
    const char *cure = NULL;
    if (format->model == MODEL_BAYER && op->kind.traits & OP_MIXES)
        cure = "rgb24";
    if (format->model == MODEL_COMPLEX && op->kind.traits & OP_COMPARES)
        cure = "f32";
    return !cure ||
           fail(error, EINVAL,
                "%s has no meaning on %s; add {\"op\": \"convert\", \"format\": \"%s\"} before it",
                op->kind.name, format->name, cure);
}

static bool lower_point_pass(struct point_pass *pass, const struct plan_request *request,
                             struct error *error)
{
    const struct image_shape *shape = &request->input->shape;
    *pass = (struct point_pass){.sample = shape->format->sample,
                                .full_scale = shape->format->full_scale,
                                .outside = request->outside,
                                .reads_input = true,
                                .black = image_black(shape)};
    lay_out_strips(pass, request->input);
    for (size_t index = 0; index < request->ops.count; index++) {
        const struct item *item = &request->ops.at[index];
        if (!element_of(item)->enabled)
            continue;
        if (item->kind->traits & OP_IGNORES_INPUT) {
            pass->step_count = 0;
            pass->reads_input = request->outside == OUTSIDE_KEEP;
        }
        struct point_step *step = &pass->steps[pass->step_count++];
        if (!check_fits(op_of(item), shape->format, error) ||
            !op_of(item)->lower(item->params, shape, step, error))
            return fail_within_index(error, index);
    }
    return true;
}

static bool build_point_stages(const struct item *item, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    const struct format *format = picture->shape.format;
    struct point_step step = {0};
    if (!op_of(item)->lower(item->params, &picture->shape, &step, builder->error))
        return false;
    for (unsigned channel = 0; channel < format->channels; channel++) {
        if (item->kind->traits & OP_LIGHT_ONLY && !format_is_light(format, channel))
            continue;
        struct stage *stage = stage_over(builder, STAGE_point, picture->channel[channel], 0, 0);
        stage->args.point =
            (struct point_args){step.code, step.a.channel[channel], step.b.channel[channel],
                                step.c.channel[channel], step.d.channel[channel]};
        picture->channel[channel] = stage_write(builder, stage, format->sample);
    }
    return true;
}

/* `background` follows what `keep` shows. Until an op changes values, that is the picture itself.
 */
static bool build_op(const struct item *item, struct builder *builder, struct builder *background)
{
    const struct op_class *op = op_of(item);
    bool are_same = memcmp(builder->picture.channel, background->picture.channel,
                           sizeof builder->picture.channel) == 0;
    builder->name = element_of(item)->name ? element_of(item)->name : op->kind.name;
    if (!check_fits(op, builder->picture.shape.format, builder->error) ||
        !(op->build ? op->build(item->params, builder) : build_point_stages(item, builder)))
        return false;
    if (!op->build || !(op->kind.traits & OP_RESHAPES) || builder->graph->outside != OUTSIDE_KEEP)
        return true;
    if (are_same)
        background->picture = builder->picture;
    return are_same || op->build(item->params, background);
}

static bool check_keys(const struct graph *graph, struct error *error)
{
    for (int one = 0; one < graph->report_count; one++)
        for (int other = 0; other < one; other++)
            if (strcmp(graph->reports[one].key, graph->reports[other].key) == 0)
                return fail(error, EINVAL, "two ops would report as \"%s\"; give each its own name",
                            graph->reports[one].key);
    return true;
}

static bool build_graph(struct plan *plan, const struct plan_request *request, struct error *error)
{
    plan->graph = allocate(1, sizeof *plan->graph, error);
    if (!plan->graph)
        return false;
    plan->graph->outside = request->outside;
    struct builder builder = {plan->graph, .mask_varies = request->mask_varies, .error = error};
    build_fetch(&builder, request->input);
    struct builder background = builder;
    background.is_background = true;
    for (size_t index = 0; index < request->ops.count; index++) {
        const struct item *item = &request->ops.at[index];
        if (element_of(item)->enabled &&
            !(build_op(item, &builder, &background) && check_keys(plan->graph, error)))
            return fail_within_index(error, index);
    }
    const struct placement *placement =
        &build_image(&builder, builder.picture.channel[0])->placement;
    memcpy(plan->map_scale, placement->pitch, sizeof plan->map_scale);
    memcpy(plan->map_offset, placement->origin, sizeof plan->map_offset);
    for (int index = 0; index < plan->graph->report_count; index++)
        plan->results_bytes += NAME_SIZE + sizeof ",\"\":" + plan->graph->reports[index].text_bytes;
    plan->output = image_layout_aligned(builder.picture.shape);
    if (!build_store(&builder, &plan->output, &background.picture))
        return false;
    graph_find_needs(plan->graph);
    return true;
}

bool plan_make(struct plan *plan, const struct plan_request *request, struct error *error)
{
    *plan = (struct plan){
        .input = *request->input,
        .output = image_layout_aligned(request->input->shape),
        .cover = request->cover,
        .map_scale = {1, 1},
        .results_bytes = MASK_RESULTS_BYTES,
        .mask_varies = request->mask_varies,
    };
    for (size_t index = 0; index < request->ops.count; index++)
        if (element_of(&request->ops.at[index])->enabled && op_of(&request->ops.at[index])->build)
            return build_graph(plan, request, error);
    return lower_point_pass(&plan->point, request, error);
}

void plan_finish(struct plan *plan)
{
    graph_destroy(plan->graph);
    plan->graph = NULL;
}

size_t plan_bytes(const struct plan *plan)
{
    const struct graph *graph = plan->graph;
    if (!graph)
        return plan->point.outside == OUTSIDE_HOLD ? plan->output.size : 0;
    size_t bytes = graph_mask_bytes(graph);
    for (const struct image *image = graph->images; image < graph->images + graph->image_count;
         image++)
        bytes += image->role == IMAGE_WORK ? 0 : image_bytes(image) * (image->data ? 2 : 1);
    for (int index = 0; index < graph->report_count; index++)
        bytes += graph->reports[index].work_bytes;
    return bytes;
}
