#include "daemon/settings.h"

#include <stdlib.h>

#include "capture/jpeg.h"
#include "capture/mask/privacy.h"
#include "capture/mask/step.h"
#include "core/log.h"
#include "daemon/access.h"
#include "daemon/copies.h"
#include "daemon/removals.h"
#include "gpu/engine.h"
#include "gpu/ops/op.h"
#include "ipc/ring_layout.h"

#define REQUEST(field) offsetof(struct camera_settings, request.field)

/* `privacy` and `gpu` come first, so that the rest is a table of what the source depends on. */
static const struct param camera_params[] = {
    {"privacy", PARAM_MAP, offsetof(struct camera_settings, privacy),
     "Named shapes that are hidden before anything sees the frame", 0, 256,
     .family = &privacy_family},
    {"gpu", PARAM_INTEGER, offsetof(struct camera_settings, gpu),
     "Which GPU runs its pipelines, as CUDA counts them. The CPU engine ignores it", 0,
     MAX_GPUS - 1},
    {"width", PARAM_INTEGER, REQUEST(width), "In pixels", 1, IMAGE_MAX_SIDE,
     .unset = "the source's"},
    {"height", PARAM_INTEGER, REQUEST(height), "In pixels", 1, IMAGE_MAX_SIDE,
     .unset = "the source's"},
    {"format", PARAM_FORMAT, REQUEST(format), "The pixel format", .unset = "the source's",
     .extra_format = &mjpeg_format},
    {"fps", PARAM_NUMBER, REQUEST(fps), "Frames a second", 0.001, 1e6,
     .unset = "the source's, or else 30"},
    {"buffers", PARAM_INTEGER, REQUEST(buffers), "Frame buffers to capture into", 2, MAX_BUFFERS,
     .preset = 6},
    {"color_matrix", PARAM_CHOICE, REQUEST(color_matrix), "How YUV relates to RGB", .preset = -1,
     .unset = "the source's, or else bt601", .choices = color_matrix_names},
    {"color_range", PARAM_CHOICE, REQUEST(color_range), "Whether luma spans 16 to 235, or 0 to 255",
     .preset = -1, .unset = "the source's, or else limited", .choices = color_range_names},
    {NULL},
};

static const struct family camera_family = {
    .title = "Camera",
    .kinds = source_kinds,
    .common = camera_params,
    .common_size = sizeof(struct camera_settings),
};

static const char *const outside_names[] = {"clear", "keep", "hold", NULL};

static const struct param pipeline_params[] = {
    {"camera", PARAM_NAME, offsetof(struct pipeline_settings, camera), "The name of its camera",
     .required = true},
    {"mask", PARAM_LIST, offsetof(struct pipeline_settings, mask),
     "Steps, applied in order to an empty mask", 1, MAX_STEPS, .unset = "every pixel",
     .family = &step_family},
    {"ops", PARAM_LIST, offsetof(struct pipeline_settings, ops),
     "What is done to the masked pixels, in order", 0, MAX_OPS, .family = &op_family},
    {"outside", PARAM_CHOICE, offsetof(struct pipeline_settings, outside),
     "What shows outside the mask: black, the camera's pixel, or the last result there",
     .choices = outside_names},
    {"slots", PARAM_INTEGER, offsetof(struct pipeline_settings, slots), "Frames in its shared ring",
     2, RING_MAX_SLOTS, .preset = 8},
    {"fps", PARAM_NUMBER, offsetof(struct pipeline_settings, fps),
     "The most frames a second that it takes; the rest cost it nothing", 0.001, 1e6,
     .unset = "every frame"},
    {NULL},
};

const struct family pipeline_family = {
    .title = "Pipeline",
    .common = pipeline_params,
    .common_size = sizeof(struct pipeline_settings),
};

static const struct param gpu_params[] = {
    {"streams", PARAM_INTEGER, offsetof(struct settings, streams),
     "CUDA streams in each pipeline's ring: the most jobs that it has in flight", 1, MAX_STREAMS,
     .preset = 4},
    {NULL},
};

const struct param settings_params[] = {
    {"cameras", PARAM_MAP, offsetof(struct settings, cameras), "Sources of frames, by name", 0,
     MAX_CAMERAS, .family = &camera_family},
    {"pipelines", PARAM_MAP, offsetof(struct settings, pipelines),
     "What is made of those frames, by name", 0, MAX_PIPELINES, .family = &pipeline_family},
    {"sockets", PARAM_MAP, offsetof(struct settings, sockets),
     "Limited sockets, each at NAME/frisket.sock in the runtime folder", 0, MAX_SOCKETS,
     .family = &socket_family},
    {"folders", PARAM_PATHS, offsetof(struct settings, folders),
     "Where paths sent over a socket may point. Only the file can set it", 0, 64,
     .unset = "the config's folder and the state folder"},
    {"gpu", PARAM_GROUP, 0, "Settings of the CUDA engine", .members = gpu_params},
    {"memory_limit_mb", PARAM_INTEGER, offsetof(struct settings, memory_limit_mb),
     "A config whose buffers, rings and masks need more is refused", 1, 1e9,
     .unset = "three quarters of the memory that the daemon may use"},
    {"stall_timeout_ms", PARAM_INTEGER, offsetof(struct settings, stall_timeout_ms),
     "The daemon exits if the work on one frame takes longer, as with a hung kernel", 100, 2e9,
     .unset = "10 s on a GPU, and 5 minutes on the CPU"},
    {"log_level", PARAM_CHOICE, offsetof(struct settings, log_level), "The least that is logged",
     .preset = LEVEL_INFO, .choices = log_level_names},
    {"$schema", PARAM_PATH, offsetof(struct settings, schema),
     "For editors; the daemon ignores it"},
    {NULL},
};

const struct item *settings_find(struct items map, const char *noun, const char *name,
                                 struct error *error)
{
    const struct item *item = items_find(map, name);
    if (item)
        return item;
    const char *names[MAX(MAX_CAMERAS, MAX_PIPELINES)];
    for (size_t index = 0; index < map.count; index++)
        names[index] = map.at[index].key;
    fail_unknown(error, noun, name, (struct texts){names, map.count});
    error->code = ENOENT;
    return NULL;
}

static struct items *group_of(struct settings *settings, const struct item *pipeline,
                              struct error *error)
{
    const char *name = pipeline_settings_of(pipeline)->camera;
    const struct item *camera = settings_find(settings->cameras, "camera", name, error);
    if (camera)
        return &settings->pipelines_by_camera[camera - settings->cameras.at];
    error->code = EINVAL;
    error_within(error, "camera");
    error_within(error, pipeline->key);
    error_within(error, "pipelines");
    return NULL;
}

/* A counting sort, which keeps each camera's pipelines in the order of their names. */
static bool group_pipelines(struct settings *settings, struct error *error)
{
    struct items pipelines = settings->pipelines;
    settings->pipelines_by_camera = allocate(settings->cameras.count, sizeof(struct items), error);
    settings->grouped_pipelines = allocate(pipelines.count, sizeof(struct item), error);
    if (!settings->pipelines_by_camera || !settings->grouped_pipelines)
        return false;
    for (size_t index = 0; index < pipelines.count; index++) {
        struct items *group = group_of(settings, &pipelines.at[index], error);
        if (!group)
            return false;
        group->count++;
    }
    struct item *next = settings->grouped_pipelines;
    for (size_t index = 0; index < settings->cameras.count; index++) {
        struct items *group = &settings->pipelines_by_camera[index];
        group->at = next;
        next += group->count;
        group->count = 0;
    }
    for (size_t index = 0; index < pipelines.count; index++) {
        struct items *group = group_of(settings, &pipelines.at[index], error);
        ((struct item *)group->at)[group->count++] = pipelines.at[index];
    }
    return true;
}

struct settings *settings_create(cJSON *document, const char *folder, struct error *error)
{
    return settings_create_after(NULL, document, folder, error);
}

struct settings *settings_create_after(const struct settings *before, cJSON *document,
                                       const char *folder, struct error *error)
{
    struct settings *settings = allocate(1, sizeof *settings, error);
    if (!settings) {
        cJSON_Delete(document);
        return NULL;
    }
    settings->document = document;
    settings->users = 1;
    if (validate(document, settings_params, settings, folder, &settings->arena, error) &&
        (!before || removals_check(settings, before, error)) && group_pipelines(settings, error) &&
        access_check(settings, error))
        return settings;
    settings_release(settings);
    return NULL;
}

struct settings *settings_keep(struct settings *settings)
{
    settings->users++;
    return settings;
}

void settings_release(struct settings *settings)
{
    if (!settings || --settings->users > 0)
        return;
    copies_release(settings);
    cJSON_Delete(settings->document);
    arena_finish(&settings->arena);
    free(settings->pipelines_by_camera);
    free(settings->grouped_pipelines);
    free(settings);
}

struct camera_view settings_camera(const struct settings *settings, const char *name)
{
    const struct item *item = settings ? items_find(settings->cameras, name) : NULL;
    if (!item)
        return (struct camera_view){0};
    return (struct camera_view){item, item->common,
                                settings->pipelines_by_camera[item - settings->cameras.at],
                                settings->streams};
}

bool same_source(const struct camera_view *first, const struct camera_view *second)
{
    return first->item && second->item && item_same_fixed_params(first->item, second->item) &&
           params_equal(camera_params + 2, first->own, second->own);
}

bool same_privacy(const struct camera_view *first, const struct camera_view *second)
{
    return first->item && second->item &&
           items_equal(&privacy_family, first->own->privacy, second->own->privacy);
}

bool same_camera(const struct camera_view *first, const struct camera_view *second)
{
    return same_source(first, second) && item_same_params(first->item, second->item) &&
           same_privacy(first, second) && first->streams == second->streams &&
           first->own->gpu == second->own->gpu &&
           items_equal(&pipeline_family, first->pipelines, second->pipelines);
}
