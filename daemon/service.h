/* The cameras that are running, and the settings that they run under.
 *
 * Three locks, taken in this order:
 *   - the build lock, while lineups are built, installed or destroyed;
 *   - a camera's frame lock, while its frames move;
 *   - the view lock, over the pointers that the control loop follows. It is never held for long. */
#pragma once

#include <pthread.h>

#include "daemon/observer.h"
#include "daemon/settings.h"

struct service {
    struct engine_choice choice; /* without an engine, service_apply() cannot be used */
    struct observer observer;
    bool is_batch;

    pthread_mutex_t build_lock;
    pthread_mutex_t view_lock;

    /* Written under both of those locks, and read under either. */
    struct settings *settings; /* NULL at first */
    struct camera **cameras;   /* parallel to the settings' */
    uint64_t generation;
};

void service_init(struct service *service, const struct engine_choice *choice,
                  struct observer observer, bool is_batch);

/* Stops every camera. */
void service_finish(struct service *service);

/* Puts the settings in force as the next generation, whole or not at all. When it returns, nothing
 * more is published under the old ones. It blocks; one thread at a time calls it. */
bool service_apply(struct service *service, struct settings *settings, struct error *error);

/* The last step that can refuse a change. It runs once all else is ready. */
struct proviso {
    bool (*holds)(const void *context, struct error *error);
    const void *context;
};

bool service_apply_if(struct service *service, struct settings *settings, struct proviso proviso,
                      struct error *error);

/* Under the build lock: whether the memory limit allows a camera in force to take this layout. */
bool service_affords(const struct service *service, const struct camera_view *camera,
                     const struct image_layout *layout, struct error *error);

/* After the failure `cause`: ends the process if the engine is beyond use. Any thread. */
void service_check_engine(const struct service *service, const struct error *cause);

/* With either lock held. NULL if there is none of that name. */
struct camera *service_camera(const struct service *service, const char *name);
