#include "daemon/pipeline.h"

#include "core/text.h"
#include "gpu/ops/op.h"

static void destroy_ring(void *ring)
{
    ring_destroy(ring);
}

static void release_parts(struct pipeline *pipeline)
{
    mask_chain_destroy(pipeline->mask);
    free(pipeline->slot_outlines);
    pipeline->slot_outlines = NULL;
    shared_release(pipeline->program);
    shared_release(pipeline->ring);
    pipeline->mask = NULL;
    pipeline->program = NULL;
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
    struct plan_request request = {layout, cover, settings->ops, settings->outside};
    return plan_make(plan, &request, error) || fail_within(error, "ops");
}

/* History may be handed on only between pipelines that see the same pixels. */
static bool sees_same_picture(const struct pipeline_request *request)
{
    const struct pipeline *previous = request->previous;
    return previous && previous->mask && previous->plan.cover == request->cover &&
           image_shape_equal(&previous->plan.input.shape, &request->layout->shape);
}

static bool has_same_input(const struct pipeline_request *request)
{
    return sees_same_picture(request) &&
           image_layout_equal(&request->previous->plan.input, request->layout);
}

bool pipeline_is_unchanged(const struct pipeline_request *request)
{
    return has_same_input(request) && params_equal(pipeline_family.common, request->item->common,
                                                   request->previous_item->common);
}

static bool build_mask(struct pipeline *pipeline, const struct pipeline_request *request,
                       struct error *error)
{
    struct chain_request chain = {
        .steps = ((const struct pipeline_settings *)request->item->common)->mask,
        .shape = &request->layout->shape,
        .board = request->board,
    };
    if (sees_same_picture(request)) {
        chain.previous = request->previous->mask;
        chain.previous_steps =
            ((const struct pipeline_settings *)request->previous_item->common)->mask;
    }
    pipeline->mask = mask_chain_create(&chain, error);
    return pipeline->mask || fail_within(error, "mask");
}

/* What `hold` shows starts from black after any change, so its program is never handed on. */
static bool can_share_program(const struct pipeline *pipeline,
                              const struct pipeline_request *request)
{
    if (!has_same_input(request) || pipeline->ring != request->previous->ring)
        return false;
    const struct pipeline_settings *now = request->item->common;
    const struct pipeline_settings *before = request->previous_item->common;
    return now->outside == before->outside && now->outside != OUTSIDE_HOLD &&
           items_equal(&op_family, now->ops, before->ops);
}

static bool build_output(struct pipeline *pipeline, const struct pipeline_request *request,
                         struct error *error)
{
    const struct engine *engine = request->engine;
    const struct pipeline *previous = request->previous;
    uint32_t slots = (uint32_t)((const struct pipeline_settings *)request->item->common)->slots;
    struct ring_shape shape = {pipeline->plan.output, slots, MASK_RESULTS_BYTES};
    if (previous && previous->ring && ring_fits(shared_object(previous->ring), &shape))
        pipeline->ring = shared_keep(previous->ring);
    else
        pipeline->ring = share(ring_create(&shape, engine->allocator, error), destroy_ring, error);
    if (!pipeline->ring)
        return false;
    if (previous && can_share_program(pipeline, request))
        pipeline->program = shared_keep(previous->program);
    else
        pipeline->program =
            share(engine->program_create(&pipeline->plan, (struct program_options){.slots = slots},
                                         error),
                  engine->program_destroy, error);
    return pipeline->program != NULL;
}

static bool build_outlines(struct pipeline *pipeline, const struct pipeline_request *request,
                           struct error *error)
{
    const struct image_shape *shape = &request->layout->shape;
    size_t slots = (size_t)((const struct pipeline_settings *)request->item->common)->slots;
    pipeline->slot_outlines = allocate(slots, sizeof(struct outline), error);
    for (size_t slot = 0; pipeline->slot_outlines && slot < slots; slot++)
        outline_fill(&pipeline->slot_outlines[slot], shape->width, shape->height);
    return pipeline->slot_outlines != NULL;
}

static bool build(struct pipeline *pipeline, const struct pipeline_request *request,
                  struct error *error)
{
    if (!request->layout->shape.format)
        return mask_check_shapes(((const struct pipeline_settings *)request->item->common)->mask,
                                 error) ||
               fail_within(error, "mask");
    return make_plan(&pipeline->plan, request->item, request->layout, request->cover, error) &&
           build_mask(pipeline, request, error) &&
           (!request->engine ||
            (build_outlines(pipeline, request, error) && build_output(pipeline, request, error)));
}

static struct shared *start_track(struct error *error)
{
    struct track *track = allocate(1, sizeof *track, error);
    if (track)
        record_init(&track->record, "no frame has come yet");
    return share(track, free, error);
}

struct pipeline *pipeline_create(const struct pipeline_request *request, struct error *error)
{
    struct pipeline *pipeline = allocate(1, sizeof *pipeline, error);
    if (!pipeline)
        return NULL;
    text_copy(pipeline->name, sizeof pipeline->name, request->item->key);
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
    if (!make_plan(&plan, item, layout, NULL, &ignored))
        return 0;
    return ring_bytes(
               &(struct ring_shape){plan.output, (uint32_t)settings->slots, MASK_RESULTS_BYTES}) +
           mask_chain_bytes(settings->mask, &layout->shape) +
           (settings->outside == OUTSIDE_HOLD ? plan.output.size : 0);
}
