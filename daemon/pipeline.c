#include "daemon/pipeline.h"

#include "core/text.h"
#include "daemon/rings.h"
#include "gpu/ops/op.h"

static void release_parts(struct pipeline *pipeline)
{
    mask_chain_destroy(pipeline->mask);
    shared_release(pipeline->runner);
    shared_release(pipeline->queue);
    shared_release(pipeline->ring);
    pipeline->mask = NULL;
    pipeline->runner = NULL;
    pipeline->queue = NULL;
    pipeline->ring = NULL;
}

void pipeline_destroy(void *own)
{
    struct pipeline *pipeline = own;
    release_parts(pipeline);
    shared_release(pipeline->track);
    free(pipeline);
}

static bool make_plan(struct plan *plan, const struct item *item, const struct image_layout *layout,
                      const struct cover *cover, struct error *error)
{
    const struct pipeline_settings *settings = item->common;
    struct plan_request request = {layout, cover, settings->ops, settings->outside,
                                   mask_steps_vary(settings->mask)};
    return plan_make(plan, &request, error) || fail_within(error, "ops");
}

/* History may be handed on only between pipelines that see the same pixels. */
static bool sees_same_picture(const struct pipeline_request *request)
{
    const struct pipeline *previous = request->previous;
    return previous && previous->mask && previous->cover == request->cover &&
           image_shape_equal(&previous->input.shape, &request->layout->shape);
}

static bool has_same_input(const struct pipeline_request *request)
{
    return sees_same_picture(request) && request->previous->gpu == request->gpu &&
           image_layout_equal(&request->previous->input, request->layout);
}

static bool has_same_settings(const struct pipeline_request *request)
{
    return params_equal(pipeline_family.common, request->item->common,
                        request->previous_item->common);
}

bool pipeline_is_unchanged(const struct pipeline_request *request)
{
    return has_same_input(request) && request->previous->streams == request->streams &&
           has_same_settings(request);
}

static bool build_mask(struct pipeline *pipeline, const struct pipeline_request *request,
                       struct error *error)
{
    struct chain_request chain = {
        .steps = pipeline_settings_of(request->item)->mask,
        .shape = &request->layout->shape,
        .board = request->board,
    };
    if (sees_same_picture(request)) {
        chain.previous = request->previous->mask;
        chain.previous_steps = pipeline_settings_of(request->previous_item)->mask;
    }
    pipeline->mask = mask_chain_create(&chain, error);
    return pipeline->mask || fail_within(error, "mask");
}

/* Each result has one key, whether a mask step or an op gives it. */
static bool check_keys(const struct plan *plan, struct items steps, struct error *error)
{
    for (int index = 0; plan->graph && index < plan->graph->report_count; index++)
        if (mask_steps_report_as(steps, plan->graph->reports[index].key))
            return fail_at(
                error, "ops",
                "an op and a mask step would both report as \"%s\"; give each its own name",
                plan->graph->reports[index].key);
    return true;
}

/* What `hold` shows starts from black after any change; and a history kept for one mask has gaps
 * under another. A graph is run in another way when its mask varies. */
static bool can_share_runner(const struct pipeline_request *request)
{
    if (request->needs_new_ring || !has_same_input(request) || !request->previous->runner)
        return false;
    if (has_same_settings(request))
        return true;
    const struct pipeline_settings *now = request->item->common;
    const struct pipeline_settings *before = request->previous_item->common;
    const struct graph *graph = pipeline_plan(request->previous)->graph;
    bool suits_mask =
        !graph || (graph->remembers ? mask_steps_vary(before->mask)
                                    : mask_steps_vary(before->mask) == mask_steps_vary(now->mask));
    return now->outside == before->outside && now->outside != OUTSIDE_HOLD &&
           now->slots == before->slots && suits_mask &&
           items_equal(&op_family, now->ops, before->ops);
}

static struct ring_shape ring_shape_for(const struct plan *plan,
                                        const struct pipeline_settings *settings)
{
    return (struct ring_shape){plan->output, (uint32_t)settings->slots, plan->results_bytes};
}

static bool build_output(struct pipeline *pipeline, const struct pipeline_request *request,
                         struct error *error)
{
    const struct pipeline_settings *settings = request->item->common;
    const struct pipeline *previous = request->previous;
    if (previous && can_share_runner(request)) {
        pipeline->runner = shared_keep(previous->runner);
        pipeline->ring = shared_keep(previous->ring);
        pipeline->output = previous->output;
        return check_keys(pipeline_plan(pipeline), settings->mask, error);
    }
    struct plan plan;
    bool planned = make_plan(&plan, request->item, request->layout, request->cover, error) &&
                   check_keys(&plan, settings->mask, error);
    pipeline->output = plan.output;
    if (!planned || !request->engine) {
        plan_finish(&plan);
        return planned;
    }
    struct ring_shape shape = ring_shape_for(&plan, settings);
    pipeline->runner =
        share(runner_create(request->engine, &plan, (struct program_options){shape.slots}, error),
              runner_destroy, error);
    if (!pipeline->runner)
        return false;
    if (previous && previous->ring && !request->needs_new_ring &&
        ring_fits(shared_object(previous->ring), &shape))
        pipeline->ring = shared_keep(previous->ring);
    else
        pipeline->ring =
            rings_add(settings->camera, pipeline->name, &shape, request->engine->allocator, error);
    return pipeline->ring != NULL;
}

static bool build_queue(struct pipeline *pipeline, const struct pipeline_request *request,
                        struct error *error)
{
    const struct engine *engine = request->engine;
    const struct pipeline *previous = request->previous;
    if (!engine)
        return true;
    if (previous && previous->queue && previous->streams == pipeline->streams &&
        previous->gpu == pipeline->gpu)
        pipeline->queue = shared_keep(previous->queue);
    else
        pipeline->queue =
            share(engine->queue_create(pipeline->streams, error), engine->queue_destroy, error);
    return pipeline->queue != NULL;
}

static bool build(struct pipeline *pipeline, const struct pipeline_request *request,
                  struct error *error)
{
    if (!request->layout->shape.format)
        return mask_check_shapes(pipeline_settings_of(request->item)->mask, error) ||
               fail_within(error, "mask");
    pipeline->input = *request->layout;
    pipeline->cover = request->cover;
    return build_mask(pipeline, request, error) && build_queue(pipeline, request, error) &&
           build_output(pipeline, request, error);
}

static struct shared *start_track(struct error *error)
{
    struct track *track = allocate(1, sizeof *track, error);
    if (track)
        record_init(&track->record);
    return share(track, free, error);
}

struct pipeline *pipeline_create(const struct pipeline_request *request, struct error *error)
{
    struct pipeline *pipeline = allocate(1, sizeof *pipeline, error);
    if (!pipeline)
        return NULL;
    text_copy(pipeline->name, sizeof pipeline->name, request->item->key);
    pipeline->most_fps = pipeline_settings_of(request->item)->fps;
    pipeline->gpu = request->gpu;
    pipeline->streams = request->streams;
    pipeline->track =
        request->previous ? shared_keep(request->previous->track) : start_track(error);
    if (pipeline->track && build(pipeline, request, error))
        return pipeline;
    error_within(error, pipeline->name);
    error_within(error, "pipelines");
    if (pipeline->track && request->tolerates_faults) {
        release_parts(pipeline);
        pipeline->fault = *error;
        return pipeline;
    }
    pipeline_destroy(pipeline);
    return NULL;
}

size_t pipeline_bytes(const struct item *item, const struct image_layout *layout)
{
    const struct pipeline_settings *settings = item->common;
    struct plan plan;
    struct error ignored;
    size_t bytes = 0;
    if (make_plan(&plan, item, layout, NULL, &ignored)) {
        struct ring_shape shape = ring_shape_for(&plan, settings);
        bytes = ring_bytes(&shape) + mask_chain_bytes(settings->mask, &layout->shape) +
                plan_bytes(&plan);
    }
    plan_finish(&plan);
    return bytes;
}

const struct format *pipeline_output_format(const struct item *item,
                                            const struct image_layout *layout)
{
    struct plan plan;
    struct error ignored;
    const struct format *format =
        make_plan(&plan, item, layout, NULL, &ignored) ? plan.output.shape.format : NULL;
    plan_finish(&plan);
    return format;
}
