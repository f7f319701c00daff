/* frames.open, feed.open and mask.open: the methods that hand over shared memory. */
#include "capture/push.h"
#include "daemon/camera.h"
#include "daemon/describe.h"
#include "daemon/methods.h"
#include "daemon/rings.h"
#include "ipc/protocol.h"

/* The rest of a pipeline's places are kept for the control socket. */
#define LIMITED_READERS (RING_MAX_READERS * 3 / 4)

/* A mask is scaled on the camera's thread, so a limited socket's can be no larger than this or the
 * frame. */
#define LIMITED_MASK_PIXELS (2048 * 2048)

struct handover {
    cJSON *result;
    int fds[MAX_REPLY_FDS];
    size_t count;
};

/* Runs under the view lock. */
typedef bool opener(const struct call *call, struct handover *handover, struct error *error);

static bool hand_over(const struct call *call, opener *open, struct error *error)
{
    struct service *service = &call->control->service;
    struct handover handover = {.result = cJSON_CreateObject()};
    pthread_mutex_lock(&service->view_lock);
    bool opened = call->rights && call->control->rights_are_changing
                      ? fail(error, EAGAIN, "the socket is not ready: its settings are changing")
                      : open(call, &handover, error);
    pthread_mutex_unlock(&service->view_lock);
    if (opened)
        server_reply_with_fds(call->client, handover.result, handover.fds, handover.count);
    else
        cJSON_Delete(handover.result);
    return opened;
}

static bool fail_not_ready(const struct call *call, struct camera *camera, struct error *error)
{
    if (!access_shows_camera(call->rights, camera->name))
        return fail(error, EAGAIN, "the pipeline's camera is not ready");
    struct record_data record;
    record_read(&camera->record, &record);
    return fail(error, EAGAIN, "the camera %s is not ready: %s", camera->name,
                record.reason[0] ? record.reason : "its settings are changing");
}

static bool open_frames(const struct call *call, struct handover *handover, struct error *error)
{
    struct service *service = &call->control->service;
    const struct item *item =
        settings_find(service->settings->pipelines, "pipeline", call->arguments.pipeline, error);
    if (!item)
        return false;
    struct camera *camera = service_camera(service, pipeline_settings_of(item)->camera);
    const struct pipeline *pipeline = lineup_find(camera->flow.lineup, item->key);
    if (pipeline && pipeline->fault.code != 0)
        return fail(error, EAGAIN, "the pipeline has failed: %s", pipeline->fault.message);
    if (!pipeline || !pipeline->ring)
        return fail_not_ready(call, camera, error);
    if (call->rights && ring_count_readers(shared_object(pipeline->ring)) >= LIMITED_READERS)
        return fail(error, EBUSY, "the pipeline has %d readers, which is a limited socket's limit",
                    LIMITED_READERS);
    struct reader_grant grant;
    if (!ring_add_reader(shared_object(pipeline->ring), call->client->id, call->client->pid, &grant,
                         error))
        return false;
    call->client->has_readers = true;
    rings_note_reopening(call->client->id, item->key);
    for (handover->count = 0; handover->count < COUNT_OF(grant.fds); handover->count++)
        handover->fds[handover->count] = grant.fds[handover->count];

    struct record_data record;
    record_read(&pipeline_track(pipeline)->record, &record);
    json_add_u64(handover->result, "version", RING_VERSION);
    json_add_u64(handover->result, "newest", grant.newest);
    cJSON_AddBoolToObject(handover->result, "streaming", record.state == STATE_STREAMING);
    json_add_u64(handover->result, "generation", pipeline->generation);
    bool is_pushed = camera->flow.source && camera->flow.source->class == &push_source;
    cJSON_AddBoolToObject(handover->result, "at_rest",
                          (camera->is_at_rest || is_pushed) && !camera->source_is_outdated);
    describe_shape(handover->result, &pipeline->output.shape);
    return true;
}

static void describe_grant(struct handover *handover, const struct writer_grant *grant,
                           struct plane_layout mask)
{
    handover->fds[0] = grant->memory_fd;
    handover->fds[1] = grant->socket_fd;
    handover->count = 2;
    json_add_u64(handover->result, "buffers", grant->buffers);
    json_add_u64(handover->result, "buffer_bytes", grant->buffer_bytes);
    cJSON_AddItemToObject(handover->result, "mask", describe_plane(mask));
}

static bool open_feed(const struct call *call, struct handover *handover, struct error *error)
{
    struct service *service = &call->control->service;
    const struct arguments *arguments = &call->arguments;
    const struct item *item =
        settings_find(service->settings->cameras, "camera", arguments->camera, error);
    if (!item)
        return false;
    if (item->kind != &push_source.kind)
        return fail_at(error, "camera",
                       "%s is a %s camera; only one with \"push\": true can be fed", item->key,
                       item->kind->name);
    struct camera *camera = service_camera(service, item->key);
    struct source *source = camera->flow.source;
    if (!source || source->class != &push_source || camera->source_is_outdated)
        return fail_not_ready(call, camera, error);
    struct feed_grant grant;
    if (!push_connect(source, call->client->pid, arguments->name ? arguments->name : "", &grant,
                      error))
        return false;
    sockets_note_writer(call->client->entrance, RIGHT_FEED, item->key, grant.writer.serial);
    camera->has_lent_buffers |= call->rights != NULL;
    const struct image_shape *shape = &source->layout.shape;
    describe_grant(handover, &grant.writer,
                   (struct plane_layout){grant.mask_offset, bitmask_bytes(shape->width, 1),
                                         divide_up(shape->width, 8), shape->height});
    describe_shape(handover->result, shape);
    cJSON_AddStringToObject(handover->result, "when_full", grant.drops_when_full ? "drop" : "wait");
    cJSON *planes = cJSON_AddArrayToObject(handover->result, "planes");
    for (unsigned plane = 0; plane < shape->format->planes; plane++)
        cJSON_AddItemToArray(planes, describe_plane(source->layout.plane[plane]));
    return true;
}

static bool open_mask(const struct call *call, struct handover *handover, struct error *error)
{
    struct service *service = &call->control->service;
    const struct arguments *arguments = &call->arguments;
    if ((arguments->width == 0) != (arguments->height == 0))
        return fail(error, EINVAL, "give both width and height, or neither for the frame's size");
    if (!settings_find(service->settings->cameras, "camera", arguments->camera, error))
        return false;
    struct camera *camera = service_camera(service, arguments->camera);
    if (!camera->flow.lineup->layout.shape.format || camera->flow.lineup->fault.code != 0)
        return fail_not_ready(call, camera, error);
    const struct image_shape *frame = &camera->flow.lineup->layout.shape;
    uint32_t most_pixels = MAX(frame->width * frame->height, LIMITED_MASK_PIXELS);
    if (call->rights && (uint32_t)(arguments->width * arguments->height) > most_pixels)
        return fail(error, EINVAL,
                    "on a limited socket, this camera's masks have at most %u pixels", most_pixels);
    struct mask_geometry geometry = {.width = (uint32_t)arguments->width,
                                     .height = (uint32_t)arguments->height,
                                     .is_bytes = arguments->is_bytes};
    struct writer_grant grant;
    if (!board_connect(camera->board, arguments->name ? arguments->name : "", call->client->pid,
                       &geometry, &grant, error))
        return false;
    sockets_note_writer(call->client->entrance, RIGHT_MASKS, camera->name, grant.serial);
    uint32_t row_bytes = geometry.is_bytes ? geometry.width : divide_up(geometry.width, 8);
    describe_grant(handover, &grant,
                   (struct plane_layout){0, geometry.stride, row_bytes, geometry.height});
    json_add_u64(handover->result, "width", geometry.width);
    json_add_u64(handover->result, "height", geometry.height);
    cJSON_AddStringToObject(handover->result, "format", geometry.is_bytes ? "bytes" : "bits");
    return true;
}

bool method_open_frames(const struct call *call, struct error *error)
{
    return access_require(call->rights, RIGHT_READ, call->arguments.pipeline, error) &&
           hand_over(call, open_frames, error);
}

bool method_open_feed(const struct call *call, struct error *error)
{
    return access_require(call->rights, RIGHT_FEED, call->arguments.camera, error) &&
           hand_over(call, open_feed, error);
}

bool method_open_mask(const struct call *call, struct error *error)
{
    return access_require(call->rights, RIGHT_MASKS, call->arguments.camera, error) &&
           hand_over(call, open_mask, error);
}
