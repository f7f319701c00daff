#include "daemon/batch.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "capture/file.h"
#include "core/log.h"
#include "daemon/camera.h"
#include "daemon/progress.h"

struct batch {
    struct service service;
    struct settings *settings;
    const struct batch_target *target;
    struct output *outputs; /* parallel to the settings' pipelines */
    struct progress progress;
};

static struct output *output_of(const struct batch *batch, const char *pipeline)
{
    struct items pipelines = batch->settings->pipelines;
    return &batch->outputs[items_find(pipelines, pipeline) - pipelines.at];
}

static void on_frame(void *context, const struct published *frame)
{
    struct batch *batch = context;
    const struct pipeline_settings *pipeline =
        items_find(batch->settings->pipelines, frame->pipeline)->common;
    if (!output_write(output_of(batch, frame->pipeline), frame))
        camera_ask_to_stop(service_camera(&batch->service, pipeline->camera));
    progress_step(&batch->progress);
}

static void on_state(UNUSED void *context, UNUSED const char *noun, UNUSED const char *name,
                     UNUSED enum state state, UNUSED const char *reason)
{
}

static struct settings *keep_file_cameras(const struct settings *settings, const char *folder,
                                          struct error *error)
{
    cJSON *document = cJSON_Duplicate(settings->document, true);
    cJSON_DeleteItemFromObjectCaseSensitive(document, "sockets");
    for (size_t index = 0; index < settings->cameras.count; index++) {
        struct camera_view camera = settings_camera(settings, settings->cameras.at[index].key);
        if (camera.item->kind == &file_source.kind)
            continue;
        log_line(LEVEL_WARNING, "camera %s is skipped: a batch runs only file cameras",
                 camera.item->key);
        cJSON_DeleteItemFromObjectCaseSensitive(json_get(document, "cameras"), camera.item->key);
        for (size_t at = 0; at < camera.pipelines.count; at++)
            cJSON_DeleteItemFromObjectCaseSensitive(json_get(document, "pipelines"),
                                                    camera.pipelines.at[at].key);
    }
    return settings_create(document, folder, error);
}

struct existing_output {
    const char *name;
    struct stat status;
};

/* Files are compared by identity, since a link may give an input another name. */
static bool check_is_other_file(void *context, UNUSED const struct param *param,
                                const char *const *path, struct error *error)
{
    const struct existing_output *output = context;
    struct stat input;
    return stat(*path, &input) < 0 || input.st_dev != output->status.st_dev ||
           input.st_ino != output->status.st_ino ||
           fail(error, EINVAL, "the output %s would overwrite this file; use another --output",
                output->name);
}

static bool check_is_no_input(const struct settings *settings, DIR *folder, const char *name,
                              struct error *error)
{
    struct existing_output output = {name};
    return fstatat(dirfd(folder), name, &output.status, 0) < 0 ||
           params_visit_paths(settings_params, settings, check_is_other_file, &output, error);
}

/* `whole` has the cameras that a batch skips too. */
static bool check_spares_inputs(const struct batch *batch, const struct settings *whole,
                                struct error *error)
{
    DIR *folder = opendir(batch->target->folder);
    if (!folder)
        return fail_errno(error, "cannot use the output folder %s", batch->target->folder);
    bool good = true;
    for (const struct dirent *entry; good && (entry = readdir(folder));)
        for (size_t index = 0; good && index < batch->settings->pipelines.count; index++)
            good = !output_claims(&batch->outputs[index], entry->d_name) ||
                   check_is_no_input(whole, folder, entry->d_name, error);
    closedir(folder);
    return good;
}

static bool check_formats(const struct batch *batch, const struct camera_view *camera,
                          struct error *error)
{
    struct image_layout layout;
    if (!lineup_probe(camera, true, &layout, error))
        return false;
    bool good = true;
    for (size_t index = 0; good && index < camera->pipelines.count; index++) {
        const struct item *item = &camera->pipelines.at[index];
        const struct format *format = pipeline_output_format(item, &layout);
        good = !format || output_check_format(output_of(batch, item->key), format, error);
    }
    return good;
}

static bool check_needs_no_client(const struct item *pipeline, struct error *error)
{
    struct items steps = pipeline_settings_of(pipeline)->mask;
    for (size_t index = 0; index < steps.count; index++) {
        const struct item *step = &steps.at[index];
        if (step->kind != &client_step.kind || !((const struct element *)step->common)->enabled)
            continue;
        error_set(error, EINVAL,
                  "a batch has no socket for a client to send masks through; remove this step, or "
                  "set its \"enabled\" to false");
        error_within_index(error, index);
        error_within(error, "mask");
        error_within(error, pipeline->key);
        return fail_within(error, "pipelines");
    }
    return true;
}

static bool prepare(struct batch *batch, struct error *error)
{
    const struct settings *settings = batch->settings;
    const struct batch_target *target = batch->target;
    if (settings->pipelines.count == 0)
        return fail(error, EINVAL, "there is nothing to run: no pipeline has a file camera");
    for (size_t index = 0; index < settings->pipelines.count; index++)
        if (!check_needs_no_client(&settings->pipelines.at[index], error))
            return false;
    batch->outputs = allocate(settings->pipelines.count, sizeof *batch->outputs, error);
    if (!batch->outputs)
        return false;
    for (size_t index = 0; index < settings->pipelines.count; index++)
        batch->outputs[index] =
            (struct output){target->format, target->folder, settings->pipelines.at[index].key};
    uint64_t frames = 0;
    for (size_t index = 0; index < settings->cameras.count; index++) {
        struct camera_view camera = settings_camera(settings, settings->cameras.at[index].key);
        if (!check_formats(batch, &camera, error))
            return false;
        struct source_setup setup = {&camera.own->request, camera.item->params};
        frames += camera.pipelines.count * file_source_frames(&setup);
    }
    progress_init(&batch->progress, frames);
    return mkdir(target->folder, 0777) == 0 || errno == EEXIST ||
           fail_errno(error, "cannot create %s", target->folder);
}

static bool wait_for_cameras(struct batch *batch, struct error *error)
{
    bool good = true;
    for (size_t index = 0; index < batch->settings->cameras.count; index++) {
        struct camera *camera = batch->service.cameras[index];
        camera_join(camera);
        uint64_t damaged = camera->dropped[DROP_SHORT] + camera->dropped[DROP_BROKEN];
        if (damaged > 0 && camera->outcome.code == 0)
            log_line(LEVEL_WARNING, "camera %s: passed over %" PRIu64 " damaged frames",
                     camera->name, damaged);
        if (camera->outcome.code != 0)
            good = fail(error, EIO, "camera %s stopped after %" PRIu64 " frames: %s", camera->name,
                        camera->record.data.frames, camera->outcome.message);
    }
    return good;
}

static bool close_outputs(struct batch *batch, struct error *error)
{
    bool good = true;
    for (size_t index = 0; index < batch->settings->pipelines.count; index++) {
        struct output *output = &batch->outputs[index];
        if (output_close(output))
            log_line(LEVEL_INFO, "pipeline %s: wrote %" PRIu64 " frames", output->pipeline,
                     output->frames);
        else
            good = fail(error, EIO, "%s", output->error.message);
    }
    return good;
}

bool batch_run(const struct settings *settings, const char *folder,
               const struct batch_target *target, const struct engine_choice *choice,
               struct error *error)
{
    struct batch batch = {.settings = keep_file_cameras(settings, folder, error), .target = target};
    service_init(&batch.service, choice, (struct observer){&batch, on_frame, on_state}, true);
    bool good = batch.settings && prepare(&batch, error) &&
                check_spares_inputs(&batch, settings, error) &&
                service_apply(&batch.service, batch.settings, error);
    if (good) {
        good = wait_for_cameras(&batch, error);
        progress_finish(&batch.progress);
        good = close_outputs(&batch, error) && good;
    }
    service_finish(&batch.service);
    settings_release(batch.settings);
    free(batch.outputs);
    return good;
}
