#include "daemon/removals.h"

#include <string.h>

#include "daemon/access.h"

/* As many as fit in a message. */
#define MOST_NAMED 5

struct users {
    size_t count;
    struct error *error;
};

static void add_user(struct users *users, const char *noun, const char *name)
{
    if (users->count < MOST_NAMED)
        error_append(users->error, "%s %s \"%s\"", users->count > 0 ? "," : "", noun, name);
    users->count++;
}

static bool check_unused(const struct settings *settings, bool is_camera, const char *name,
                         struct error *error)
{
    struct error fault;
    struct users users = {.error = &fault};
    error_set(&fault, EINVAL, "%s \"%s\" is still used by", is_camera ? "camera" : "pipeline",
              name);
    for (size_t index = 0; is_camera && index < settings->pipelines.count; index++) {
        const struct item *pipeline = &settings->pipelines.at[index];
        if (strcmp(pipeline_settings_of(pipeline)->camera, name) == 0)
            add_user(&users, "pipeline", pipeline->key);
    }
    for (size_t index = 0; index < settings->sockets.count; index++) {
        const struct item *socket = &settings->sockets.at[index];
        if (is_camera ? access_shows_camera(socket->common, name)
                      : access_allows(socket->common, RIGHT_READ, name))
            add_user(&users, "socket", socket->key);
    }
    if (users.count == 0)
        return true;
    if (users.count > MOST_NAMED)
        error_append(&fault, " and %zu more", users.count - MOST_NAMED);
    error_append(&fault, "; change or remove %s first", users.count > 1 ? "those" : "that");
    *error = fault;
    return fail_within(error, name);
}

static bool check_removed(const struct settings *settings, const struct settings *before,
                          bool are_cameras, struct error *error)
{
    struct items old = are_cameras ? before->cameras : before->pipelines;
    struct items now = are_cameras ? settings->cameras : settings->pipelines;
    for (size_t index = 0; index < old.count; index++) {
        const char *name = old.at[index].key;
        if (!items_find(now, name) && !check_unused(settings, are_cameras, name, error))
            return fail_within(error, are_cameras ? "cameras" : "pipelines");
    }
    return true;
}

bool removals_check(const struct settings *settings, const struct settings *before,
                    struct error *error)
{
    return check_removed(settings, before, true, error) &&
           check_removed(settings, before, false, error);
}
