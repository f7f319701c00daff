/* A part that one generation of settings can hand on to the next. The count is not atomic:
 * parts are made, kept and released only under the service's build lock. */
#pragma once

#include <stdlib.h>

#include "core/error.h"

struct shared {
    void *object;
    void (*destroy)(void *object);
    unsigned users;
};

/* Takes the object. If that is NULL, so is the result, and the error stays as its maker set it. */
static inline struct shared *share(void *object, void (*destroy)(void *), struct error *error)
{
    struct shared *shared = object ? allocate(1, sizeof *shared, error) : NULL;
    if (shared)
        *shared = (struct shared){object, destroy, 1};
    else if (object)
        destroy(object);
    return shared;
}

/* These take NULL. */
static inline struct shared *shared_keep(struct shared *shared)
{
    if (shared)
        shared->users++;
    return shared;
}

static inline void shared_release(struct shared *shared)
{
    if (!shared || --shared->users > 0)
        return;
    shared->destroy(shared->object);
    free(shared);
}

static inline void *shared_object(const struct shared *shared)
{
    return shared ? shared->object : NULL;
}
