/* The `status` method. */
#include "capture/push.h"
#include "capture/v4l2/camera.h"
#include "daemon/camera.h"
#include "daemon/describe.h"
#include "daemon/methods.h"

/* Written out here, which is several times as quick as cJSON's search for the shortest form. */
static void add_decimal(cJSON *object, const char *key, double value, int places)
{
    char digits[48];
    snprintf(digits, sizeof digits, "%.*f", places, value);
    cJSON_AddRawToObject(object, key, digits);
}

static void describe_state(cJSON *entry, const struct record_data *record,
                           const struct record_summary *summary)
{
    cJSON_AddStringToObject(entry, "state", state_names[record->state]);
    json_add_text(entry, "reason", record->reason);
    add_decimal(entry, "since", record->since, 3);
    add_decimal(entry, "fps", summary->fps, 2);
    if (summary->age_ms < 0)
        cJSON_AddNullToObject(entry, "last_frame_age_ms");
    else
        add_decimal(entry, "last_frame_age_ms", summary->age_ms, 1);
}

static void describe_writer(cJSON *entry, struct writer_status status)
{
    if (status.pid != 0)
        json_add_u64(entry, "pid", (uint64_t)status.pid);
    else
        cJSON_AddNullToObject(entry, "pid");
    json_add_text(entry, "fault", status.fault);
    json_add_u64(entry, "commits", status.commits);
}

static void add_mask_writer(void *list, const char *name, struct writer_status status)
{
    cJSON *entry = json_append_object(list);
    json_add_text(entry, "name", name);
    describe_writer(entry, status);
}

static void describe_request(cJSON *asked, const struct source_request *request)
{
    if (request->width > 0)
        cJSON_AddNumberToObject(asked, "width", request->width);
    if (request->height > 0)
        cJSON_AddNumberToObject(asked, "height", request->height);
    if (request->format)
        cJSON_AddStringToObject(asked, "format", request->format->name);
    if (request->fps > 0)
        cJSON_AddNumberToObject(asked, "fps", request->fps);
}

static void describe_controls(cJSON *controls, struct source *source)
{
    struct control_readings readings;
    device_camera_readings(source, &readings);
    for (size_t index = 0; index < readings.count; index++)
        cJSON_AddNumberToObject(controls, readings.at[index].name,
                                (double)readings.at[index].value);
}

static void describe_source(cJSON *entry, struct source *source)
{
    json_add_text(entry, "memory", source ? source->memory_path : NULL);
    json_add_text(entry, "memory_reason", source ? source->memory_reason : NULL);
    if (!source) {
        cJSON_AddNullToObject(entry, "granted");
        return;
    }
    json_add_u64(entry, "copied_bytes", source->copied_bytes);
    cJSON *granted = cJSON_AddObjectToObject(entry, "granted");
    describe_shape(granted, &source->layout.shape);
    json_add_u64(granted, "stride", source->layout.plane[0].stride);
    add_decimal(granted, "fps", source->fps, 3);
    json_add_text(granted, "decoded_from", source->encoding);
    if (source->class == &v4l2_source)
        describe_controls(cJSON_AddObjectToObject(entry, "controls"), source);
    if (source->class == &push_source)
        describe_writer(cJSON_AddObjectToObject(entry, "writer"), push_status(source));
}

static void describe_camera(cJSON *entry, struct camera *camera, const struct item *item)
{
    struct record_data record;
    record_read(&camera->record, &record);
    struct record_summary summary = record_summarise(&record);
    describe_state(entry, &record, &summary);
    json_add_u64(entry, "captured", record.frames);
    json_add_u64(entry, "copied_bytes_total", record.copied_bytes);
    cJSON *dropped = cJSON_AddObjectToObject(entry, "dropped");
    for (size_t cause = 0; cause < DROP_CAUSES; cause++)
        json_add_u64(dropped, drop_cause_names[cause], camera->dropped[cause]);
    cJSON_AddStringToObject(entry, "source", item->kind->name);
    describe_request(cJSON_AddObjectToObject(entry, "asked"),
                     &((const struct camera_settings *)item->common)->request);
    describe_source(entry, camera->flow.source);
    board_visit(camera->board, add_mask_writer, cJSON_AddArrayToObject(entry, "mask_writers"));
}

static void describe_readers(cJSON *list, struct ring *ring)
{
    struct reader_status readers[RING_MAX_READERS];
    size_t count = ring ? ring_list_readers(ring, readers) : 0;
    for (size_t index = 0; index < count; index++) {
        cJSON *entry = json_append_object(list);
        json_add_u64(entry, "pid", (uint64_t)readers[index].pid);
        json_add_u64(entry, "lag", readers[index].lag);
        json_add_u64(entry, "holds", readers[index].holds);
        json_add_u64(entry, "broken_holds", readers[index].broken_holds);
    }
}

static void describe_pipeline(cJSON *entry, const struct pipeline *pipeline, const char *camera,
                              const struct socket_settings *rights)
{
    struct record_data record;
    record_read(&pipeline_track(pipeline)->record, &record);
    struct record_summary summary = record_summarise(&record);
    describe_state(entry, &record, &summary);
    if (access_shows_camera(rights, camera))
        cJSON_AddStringToObject(entry, "camera", camera);
    json_add_u64(entry, "published", record.frames);
    cJSON *dropped = cJSON_AddObjectToObject(entry, "dropped");
    json_add_u64(dropped, "no_mask", record.without_mask);
    json_add_u64(dropped, "late", record.late);
    json_add_u64(entry, "stand_in_masks", record.stand_ins);
    add_decimal(entry, "coverage", record.coverage, 6);
    if (pipeline->ring)
        describe_shape(cJSON_AddObjectToObject(entry, "output"), &pipeline->output.shape);

    cJSON *bus = cJSON_AddObjectToObject(entry, "bus_bytes");
    json_add_u64(bus, "read", record.bus.read);
    json_add_u64(bus, "written", record.bus.written);
    cJSON *stages = cJSON_AddObjectToObject(entry, "stage_us");
    add_decimal(stages, "mask", summary.mask_us, 2);
    add_decimal(stages, "engine", summary.engine_us, 2);
    cJSON *latency = cJSON_AddObjectToObject(entry, "latency_us");
    add_decimal(latency, "p50", summary.latency_p50_us, 0);
    add_decimal(latency, "p90", summary.latency_p90_us, 0);
    add_decimal(latency, "p99", summary.latency_p99_us, 0);
    add_decimal(latency, "max", summary.latency_max_us, 0);
    describe_readers(cJSON_AddArrayToObject(entry, "readers"),
                     rights ? NULL : shared_object(pipeline->ring));
}

static void describe_overrides(cJSON *list, struct control *control)
{
    const cJSON *difference = NULL;
    cJSON_ArrayForEach (difference, changes_differences(control))
        cJSON_AddItemReferenceToArray(list, json_get(difference, "path"));
}

bool method_status(const struct call *call, UNUSED struct error *error)
{
    struct service *service = &call->control->service;
    cJSON *status = cJSON_CreateObject();
    cJSON_AddStringToObject(status, "version", FRISKET_VERSION);
    cJSON_AddStringToObject(status, "engine", service->choice.engine->name);
    cJSON_AddStringToObject(status, "engine_reason", service->choice.reason);
    cJSON_AddStringToObject(status, "engine_device", service->choice.device);
    cJSON_AddStringToObject(status, "engine_memory",
                            service->choice.engine->allocator->description);
    if (!call->rights) {
        json_add_text(status, "config_file", call->control->ledger.origins->config_file);
        json_add_text(status, "state_dir", call->control->ledger.origins->state_folder);
        describe_overrides(cJSON_AddArrayToObject(status, "overrides"), call->control);
    }

    pthread_mutex_lock(&service->view_lock);
    json_add_u64(status, "generation", service->generation);
    cJSON *cameras = cJSON_AddObjectToObject(status, "cameras");
    cJSON *pipelines = cJSON_AddObjectToObject(status, "pipelines");
    for (size_t index = 0; index < service->settings->cameras.count; index++) {
        struct camera *camera = service->cameras[index];
        const struct lineup *lineup = camera->flow.lineup;
        if (access_shows_camera(call->rights, camera->name))
            describe_camera(cJSON_AddObjectToObject(cameras, camera->name), camera,
                            &service->settings->cameras.at[index]);
        for (size_t at = 0; at < lineup->count; at++) {
            const struct pipeline *pipeline = lineup_pipeline(lineup, at);
            if (access_allows(call->rights, RIGHT_READ, pipeline->name))
                describe_pipeline(cJSON_AddObjectToObject(pipelines, pipeline->name), pipeline,
                                  camera->name, call->rights);
        }
    }
    pthread_mutex_unlock(&service->view_lock);
    server_reply(call->client, status);
    return true;
}
