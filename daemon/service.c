#include "daemon/service.h"

#include "core/log.h"
#include "daemon/access.h"
#include "daemon/budget.h"
#include "daemon/install.h"
#include "daemon/rings.h"

/* What a change does to one camera of the new settings. */
struct camera_change {
    struct camera_view now;
    struct camera_view before;
    struct image_layout layout;
    bool is_touched;
    bool reopens;
    struct lineup *lineup; /* the new one; after the commit, the old one */
};

struct change {
    struct settings *settings; /* the new; after the commit, the old */
    struct camera **cameras;   /* likewise */
    struct camera_change *of_camera;
    size_t count;
};

void service_init(struct service *service, const struct engine_choice *choice,
                  struct observer observer, bool is_batch)
{
    *service = (struct service){
        .choice = *choice,
        .observer = observer,
        .is_batch = is_batch,
        .build_lock = PTHREAD_MUTEX_INITIALIZER,
        .view_lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

struct camera *service_camera(const struct service *service, const char *name)
{
    const struct item *item = settings_camera(service->settings, name).item;
    return item ? service->cameras[item - service->settings->cameras.at] : NULL;
}

void service_check_engine(const struct service *service, const struct error *cause)
{
    const struct engine *engine = service->choice.engine;
    struct error error;
    if (cause->code == EIO && engine->check && !engine->check(&error))
        observer_fail(&service->observer, &error);
}

bool service_affords(const struct service *service, const struct camera_view *camera,
                     const struct image_layout *layout, struct error *error)
{
    size_t bytes =
        service->settings->copied_bytes + footprint_bytes(lineup_footprint(camera, layout));
    for (size_t index = 0; index < service->settings->cameras.count; index++)
        if (&service->settings->cameras.at[index] != camera->item)
            bytes += service->cameras[index]->flow.lineup->bytes;
    return budget_allows(service->settings, bytes, error);
}

static bool loses_readers(const struct service *service, const struct change *change,
                          const struct camera_view *camera)
{
    for (size_t index = 0; index < camera->pipelines.count; index++)
        if (access_is_revoked(service->settings, change->settings, RIGHT_READ,
                              camera->pipelines.at[index].key))
            return true;
    return false;
}

/* A feeder that is cut off keeps its mapping of the buffers, and would see the next one's frames
 * there with nothing hidden. */
static bool loses_feeder(struct service *service, const struct change *change,
                         const struct camera *camera)
{
    pthread_mutex_lock(&service->view_lock);
    bool has_lent_buffers = camera->has_lent_buffers;
    pthread_mutex_unlock(&service->view_lock);
    return has_lent_buffers &&
           access_is_revoked(service->settings, change->settings, RIGHT_FEED, camera->name);
}

/* A clip may have been damaged since the config was accepted. At a start nobody is there to take
 * a refusal, so its camera is left to fail when it opens, and the others go on. */
static bool may_start_failed(const struct service *service, const struct camera_view *camera)
{
    return !service->settings && !service->is_batch && camera->item->kind == &file_source.kind;
}

/* Finds each camera's layout and the memory that all would need, before any is allocated. */
static bool survey(struct service *service, struct change *change, struct error *error)
{
    size_t bytes = change->settings->copied_bytes;
    for (size_t index = 0; index < change->count; index++) {
        const char *name = change->settings->cameras.at[index].key;
        struct camera_change *one = &change->of_camera[index];
        one->now = settings_camera(change->settings, name);
        one->before = settings_camera(service->settings, name);
        struct camera *camera = service_camera(service, name);
        change->cameras[index] = camera;
        one->reopens = camera && (!same_source(&one->now, &one->before) ||
                                  loses_feeder(service, change, camera));
        one->is_touched = !camera || one->reopens || !same_camera(&one->now, &one->before) ||
                          loses_readers(service, change, &one->now);
        if (camera && !one->reopens)
            one->layout = camera->flow.lineup->layout;
        else if (!lineup_probe(&one->now, service->is_batch, &one->layout, error) &&
                 !may_start_failed(service, &one->now))
            return false;
        bytes += one->is_touched ? footprint_bytes(lineup_footprint(&one->now, &one->layout))
                                 : camera->flow.lineup->bytes;
    }
    return budget_allows(change->settings, bytes, error);
}

static bool prepare(struct service *service, struct change *change, struct error *error)
{
    for (size_t index = 0; index < change->count; index++) {
        struct camera_change *one = &change->of_camera[index];
        if (!one->is_touched)
            continue;
        if (!change->cameras[index])
            change->cameras[index] = camera_create(service, one->now.item->key, error);
        struct camera *camera = change->cameras[index];
        if (!camera)
            return false;
        struct lineup_request request = {
            .camera = one->now,
            .layout = &one->layout,
            .engine = service->choice.engine,
            .board = camera->board,
            .previous = camera->flow.lineup,
            .previous_camera = one->before,
            .settings = change->settings,
            .previous_settings = service->settings,
        };
        one->lineup = lineup_create(&request, error);
        if (!one->lineup)
            return false;
    }
    return true;
}

static void commit(struct service *service, struct change *change)
{
    uint64_t generation = service->generation + 1;
    for (size_t index = 0; index < change->count; index++) {
        struct camera_change *one = &change->of_camera[index];
        if (!one->is_touched) {
            change->cameras[index]->flow.generation = generation;
            continue;
        }
        struct installation installation = {
            .lineup = one->lineup,
            .generation = generation,
            .reopens = one->reopens,
            .adjusts = one->before.item && !item_same_params(one->now.item, one->before.item),
            .wipes = one->now.own->privacy.count > 0 && !same_privacy(&one->now, &one->before),
        };
        if (installation.wipes)
            rings_wipe_ended(one->now.item->key);
        one->lineup = camera_install(change->cameras[index], &installation);
    }
    struct settings *settings = service->settings;
    struct camera **cameras = service->cameras;
    pthread_mutex_lock(&service->view_lock);
    service->settings = change->settings;
    service->cameras = change->cameras;
    service->generation = generation;
    pthread_mutex_unlock(&service->view_lock);
    change->settings = settings;
    change->cameras = cameras;
}

/* Frees a list of cameras, and stops those of them that are not in force. */
static void retire(struct service *service, struct camera **cameras, size_t count)
{
    size_t stopping = 0;
    for (size_t index = 0; cameras && index < count; index++) {
        struct camera *camera = cameras[index];
        if (camera && service_camera(service, camera->name) != camera) {
            camera_ask_to_stop(camera);
            cameras[stopping++] = camera;
        }
    }
    for (size_t index = 0; index < stopping; index++)
        camera_destroy(cameras[index]);
    free(cameras);
}

bool service_apply(struct service *service, struct settings *settings, struct error *error)
{
    return service_apply_if(service, settings, (struct proviso){0}, error);
}

bool service_apply_if(struct service *service, struct settings *settings, struct proviso proviso,
                      struct error *error)
{
    size_t count = settings->cameras.count;
    struct change change = {
        .settings = settings_keep(settings),
        .cameras = allocate(count, sizeof(struct camera *), error),
        .of_camera = allocate(count, sizeof(struct camera_change), error),
        .count = count,
    };
    pthread_mutex_lock(&service->build_lock);
    bool good = change.cameras && change.of_camera && survey(service, &change, error) &&
                prepare(service, &change, error) &&
                (!proviso.holds || proviso.holds(proviso.context, error));
    if (!good)
        service_check_engine(service, error);
    if (good) {
        log_set_level(settings->log_level);
        commit(service, &change);
    }
    for (size_t index = 0; change.of_camera && index < count; index++)
        lineup_destroy(change.of_camera[index].lineup);
    pthread_mutex_unlock(&service->build_lock);

    retire(service, change.cameras, change.settings ? change.settings->cameras.count : 0);
    settings_release(change.settings);
    free(change.of_camera);
    return good;
}

void service_finish(struct service *service)
{
    struct change nothing = {0};
    pthread_mutex_lock(&service->build_lock);
    commit(service, &nothing);
    pthread_mutex_unlock(&service->build_lock);
    retire(service, nothing.cameras, nothing.settings ? nothing.settings->cameras.count : 0);
    settings_release(nothing.settings);
}
