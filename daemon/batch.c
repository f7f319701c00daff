#include "daemon/batch.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "capture/file.h"
#include "core/log.h"
#include "core/stream.h"
#include "daemon/budget.h"
#include "daemon/camera.h"

enum output_file {
    FILE_FRAMES,
    FILE_MASKS,
    FILE_EVENTS,
    OUTPUT_FILES
};

static const char *const suffixes[OUTPUT_FILES] = {"raw", "mask", "jsonl"};

struct output {
    FILE *files[OUTPUT_FILES];
    uint64_t frames;
    struct error error; /* its code is 0 until a write fails */
};

struct batch {
    struct service service;
    struct settings *settings;
    const char *folder;
    struct output *outputs; /* parallel to the settings' pipelines */
};

static void output_path(const struct batch *batch, size_t pipeline, enum output_file file,
                        char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s.%s", batch->folder, batch->settings->pipelines.at[pipeline].key,
             suffixes[file]);
}

/* Files are opened at the first frame, so that a config that is refused overwrites nothing. */
static bool open_output(struct batch *batch, size_t pipeline)
{
    struct output *output = &batch->outputs[pipeline];
    for (size_t file = 0; file < OUTPUT_FILES && output->error.code == 0; file++) {
        char path[PATH_MAX];
        if (output->files[file])
            continue;
        output_path(batch, pipeline, file, path);
        output->files[file] = fopen(path, "we");
        if (!output->files[file])
            error_set_errno(&output->error, "cannot create %s", path);
    }
    return output->error.code == 0;
}

static bool write_frame(struct output *output, const struct published *frame)
{
    const struct bitmask *mask = &frame->slot->mask;
    char event[FRAME_JSON_SIZE];
    published_print(frame, event);
    for (uint32_t y = 0; y < mask->height; y++)
        if (fwrite(bitmask_row(mask, y), divide_up(mask->width, 8), 1, output->files[FILE_MASKS]) !=
            1)
            return false;
    return raw_write_frame(output->files[FILE_FRAMES], frame->layout, frame->slot->pixels) &&
           fprintf(output->files[FILE_EVENTS], "%s%s}\n", event, frame->slot->results.text) > 0;
}

static void on_frame(void *context, const struct published *frame)
{
    struct batch *batch = context;
    const struct item *item = items_find(batch->settings->pipelines, frame->pipeline);
    size_t index = (size_t)(item - batch->settings->pipelines.at);
    struct output *output = &batch->outputs[index];
    if (open_output(batch, index) && !write_frame(output, frame))
        error_set_errno(&output->error, "cannot write the output of %s", frame->pipeline);
    output->frames++;
    if (output->error.code != 0)
        camera_ask_to_stop(service_camera(
            &batch->service, ((const struct pipeline_settings *)item->common)->camera));
}

static void on_state(void *context, const char *noun, const char *name, enum state state,
                     const char *reason)
{
    (void)context;
    (void)noun;
    (void)name;
    (void)state;
    (void)reason;
}

static struct settings *keep_file_cameras(const struct settings *settings, const char *folder,
                                          struct error *error)
{
    cJSON *document = cJSON_Duplicate(settings->document, true);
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

static bool check_spares_inputs(const struct batch *batch, const char *path, struct error *error)
{
    struct stat output;
    struct stat input;
    if (stat(path, &output) < 0)
        return true;
    for (size_t index = 0; index < batch->settings->cameras.count; index++) {
        const struct item *camera = &batch->settings->cameras.at[index];
        if (stat(file_source_path(camera->params), &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(error, EINVAL,
                        "the output %s would overwrite the input of camera %s; use "
                        "another --output",
                        path, camera->key);
    }
    return true;
}

static bool prepare(struct batch *batch, struct error *error)
{
    size_t count = batch->settings->pipelines.count;
    if (count == 0)
        return fail(error, EINVAL, "there is nothing to run: no pipeline has a file camera");
    for (size_t index = 0; index < count * OUTPUT_FILES; index++) {
        char path[PATH_MAX];
        output_path(batch, index / OUTPUT_FILES, index % OUTPUT_FILES, path);
        if (!check_spares_inputs(batch, path, error))
            return false;
    }
    if (mkdir(batch->folder, 0777) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", batch->folder);
    batch->outputs = allocate(count, sizeof *batch->outputs, error);
    return batch->outputs != NULL;
}

static bool wait_for_cameras(struct batch *batch, struct error *error)
{
    bool good = true;
    for (size_t index = 0; index < batch->settings->cameras.count; index++) {
        struct camera *camera = batch->service.cameras[index];
        camera_join(camera);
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
        const char *name = batch->settings->pipelines.at[index].key;
        open_output(batch, index);
        for (size_t file = 0; file < OUTPUT_FILES; file++)
            if (output->files[file] && fclose(output->files[file]) != 0)
                error_set_errno(&output->error, "cannot write the output of %s", name);
        if (output->error.code != 0)
            good = fail(error, EIO, "%s", output->error.message);
        else
            log_line(LEVEL_INFO, "pipeline %s: wrote %" PRIu64 " frames", name, output->frames);
    }
    return good;
}

bool batch_run(const struct settings *settings, const char *folder, const char *output,
               const struct engine_choice *choice, struct error *error)
{
    struct batch batch = {.settings = keep_file_cameras(settings, folder, error), .folder = output};
    service_init(&batch.service, choice, (struct observer){&batch, on_frame, on_state}, true);
    bool good = batch.settings && prepare(&batch, error) &&
                service_apply(&batch.service, batch.settings, error);
    if (good) {
        good = wait_for_cameras(&batch, error);
        good = close_outputs(&batch, error) && good;
    }
    service_finish(&batch.service);
    settings_release(batch.settings);
    free(batch.outputs);
    return good;
}
