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

/* With either lock held. NULL if there is none of that name. */
struct camera *service_camera(const struct service *service, const char *name);
