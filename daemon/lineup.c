#include "daemon/lineup.h"

#include <string.h>

#include "capture/jpeg.h"
#include "capture/mask/privacy.h"
#include "capture/push.h"
#include "daemon/access.h"

static bool fail_in_camera(const struct camera_view *camera, struct error *error)
{
    error_within(error, camera->item->key);
    return fail_within(error, "cameras");
}

static void destroy_cover(void *cover)
{
    cover_destroy(cover);
}

static bool build_cover(struct lineup *lineup, const struct lineup_request *request,
                        struct error *error)
{
    struct items shapes = request->camera.own->privacy;
    const struct lineup *previous = request->previous;
    if (shapes.count == 0)
        return true;
    if (!lineup->layout.shape.format)
        return mask_check_shapes(shapes, error) || fail_within(error, "privacy");
    if (previous && previous->cover && same_privacy(&request->camera, &request->previous_camera) &&
        image_layout_equal(&previous->layout, &lineup->layout))
        lineup->cover = shared_keep(previous->cover);
    else
        lineup->cover = share(privacy_cover(shapes, &lineup->layout, error), destroy_cover, error);
    return lineup->cover || fail_within(error, "privacy");
}

static bool select_gpu(const struct lineup_request *request, struct error *error)
{
    const struct engine *engine = request->engine;
    return !engine || !engine->select || engine->select(request->camera.own->gpu, error) ||
           fail_within(error, "gpu");
}

static struct shared *build_pipeline(const struct lineup *lineup,
                                     const struct lineup_request *request, const struct item *item,
                                     struct error *error)
{
    /* Without its privacy shapes, a camera's pipelines must have no ring to publish in. */
    static const struct image_layout unknown;
    struct pipeline_request pipeline = {
        .item = item,
        .layout = lineup->fault.code ? &unknown : &lineup->layout,
        .cover = shared_object(lineup->cover),
        .engine = request->engine,
        .gpu = request->camera.own->gpu,
        .streams = (unsigned)request->camera.streams,
        .board = request->board,
        .tolerates_faults = request->tolerates_faults,
        .needs_new_ring =
            access_is_revoked(request->previous_settings, request->settings, RIGHT_READ, item->key),
    };
    struct items before = request->previous_camera.pipelines;
    pipeline.previous_item = request->previous ? items_find(before, item->key) : NULL;
    if (pipeline.previous_item) {
        struct shared *previous = request->previous->pipelines[pipeline.previous_item - before.at];
        pipeline.previous = shared_object(previous);
        if (!pipeline.needs_new_ring && pipeline_is_unchanged(&pipeline))
            return shared_keep(previous);
        /* An old fault is no reason to refuse a change to something else. */
        pipeline.tolerates_faults |=
            pipeline.previous->fault.code != 0 &&
            params_equal(pipeline_family.common, item->common, pipeline.previous_item->common);
    }
    return share(pipeline_create(&pipeline, error), pipeline_destroy, error);
}

struct lineup *lineup_create(const struct lineup_request *request, struct error *error)
{
    struct items pipelines = request->camera.pipelines;
    struct lineup *lineup =
        allocate(1, sizeof *lineup + pipelines.count * sizeof(struct shared *), error);
    if (!lineup)
        return NULL;
    lineup->layout = *request->layout;
    lineup->bytes = footprint_bytes(lineup_footprint(&request->camera, request->layout));
    bool good = (build_cover(lineup, request, error) && select_gpu(request, error)) ||
                fail_in_camera(&request->camera, error);
    if (!good && request->tolerates_faults) {
        lineup->fault = *error;
        good = true;
    }
    for (; good && lineup->count < pipelines.count; lineup->count++) {
        lineup->pipelines[lineup->count] =
            build_pipeline(lineup, request, &pipelines.at[lineup->count], error);
        good = lineup->pipelines[lineup->count] != NULL;
    }
    if (good)
        return lineup;
    lineup_destroy(lineup);
    return NULL;
}

void lineup_destroy(struct lineup *lineup)
{
    if (!lineup)
        return;
    for (size_t index = 0; index < lineup->count; index++)
        shared_release(lineup->pipelines[index]);
    shared_release(lineup->cover);
    free(lineup);
}

void lineup_date(const struct lineup *lineup, uint64_t generation, bool dates_all)
{
    for (size_t index = 0; index < lineup->count; index++)
        if (dates_all || lineup_pipeline(lineup, index)->generation == 0)
            lineup_pipeline(lineup, index)->generation = generation;
}

static int compare_with_name(const void *name, const void *pipeline)
{
    return strcmp(name,
                  ((const struct pipeline *)(*(struct shared *const *)pipeline)->object)->name);
}

struct pipeline *lineup_find(const struct lineup *lineup, const char *name)
{
    struct shared *const *found =
        bsearch(name, lineup->pipelines, lineup->count, sizeof(struct shared *), compare_with_name);
    return found ? shared_object(*found) : NULL;
}

bool lineup_probe(const struct camera_view *camera, bool is_batch, struct image_layout *layout,
                  struct error *error)
{
    const struct source_class *class = (const struct source_class *)camera->item->kind;
    struct source_setup setup = {
        .request = &camera->own->request, .params = camera->item->params, .is_batch = is_batch};
    *layout = (struct image_layout){0};
    if (setup.request->format == &mjpeg_format && !class->decodes_mjpeg) {
        error_set(error, EINVAL, "mjpeg is for device and file cameras");
        error_within(error, "format");
        return fail_in_camera(camera, error);
    }
    return class->probe(&setup, layout, error) || fail_in_camera(camera, error);
}

struct footprint lineup_footprint(const struct camera_view *camera,
                                  const struct image_layout *layout)
{
    struct footprint footprint = {0};
    if (!layout->shape.format)
        return footprint;
    size_t buffer = round_to_pages(layout->size);
    if (camera->item->kind == &push_source.kind)
        buffer += push_mask_bytes(layout);
    footprint.buffers = (size_t)camera->own->request.buffers * buffer;
    for (size_t index = 0; index < camera->pipelines.count; index++)
        footprint.pipelines += pipeline_bytes(&camera->pipelines.at[index], layout);
    return footprint;
}
