#include "daemon/access.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "ipc/protocol.h"

#define NAMES(right) offsetof(struct socket_settings, names[right])

/* The rights come first, in their order. */
static const struct param params[] = {
    {"read", PARAM_NAMES, NAMES(RIGHT_READ), "Pipelines whose frames, events and status it gives",
     0, MAX_PIPELINES},
    {"feed", PARAM_NAMES, NAMES(RIGHT_FEED), "Push cameras that it may feed", 0, MAX_CAMERAS},
    {"masks", PARAM_NAMES, NAMES(RIGHT_MASKS), "Cameras whose `client` steps it may supply", 0,
     MAX_CAMERAS},
    {"group", PARAM_NAME, offsetof(struct socket_settings, group),
     "Who may connect: a group's name, or its number as a string", .unset = "the daemon's group"},
    {NULL},
};

const struct family socket_family = {
    .title = "Socket",
    .common = params,
    .common_size = sizeof(struct socket_settings),
};

static const char *noun_of(enum right right)
{
    return right == RIGHT_READ ? "pipeline" : "camera";
}

static bool check_socket(const struct settings *settings, const struct item *item,
                         struct error *error)
{
    const struct socket_settings *socket = item->common;
    if (strcmp(item->key, CONTROL_SOCKET_NAME) == 0)
        return fail(error, EINVAL, "this name is taken by the control socket");
    for (enum right right = 0; right < RIGHTS; right++) {
        struct items things = right == RIGHT_READ ? settings->pipelines : settings->cameras;
        for (size_t index = 0; index < socket->names[right].count; index++) {
            if (!settings_find(things, noun_of(right), socket->names[right].at[index], error)) {
                error->code = EINVAL;
                return fail_within(error, params[right].name);
            }
        }
    }
    return true;
}

bool access_check(const struct settings *settings, struct error *error)
{
    for (size_t index = 0; index < settings->sockets.count; index++) {
        if (!check_socket(settings, &settings->sockets.at[index], error)) {
            error_within(error, settings->sockets.at[index].key);
            return fail_within(error, "sockets");
        }
    }
    return true;
}

bool access_allows(const struct socket_settings *socket, enum right right, const char *name)
{
    if (!socket)
        return true;
    struct texts names = socket->names[right];
    return names.count > 0 &&
           bsearch(&name, names.at, names.count, sizeof *names.at, text_compare_pointed);
}

bool access_shows_camera(const struct socket_settings *socket, const char *name)
{
    return access_allows(socket, RIGHT_FEED, name) || access_allows(socket, RIGHT_MASKS, name);
}

bool access_require(const struct socket_settings *socket, enum right right, const char *name,
                    struct error *error)
{
    if (access_allows(socket, right, name))
        return true;
    fail_unknown(error, noun_of(right), name, socket->names[right]);
    error_append(error, " (by this socket's \"%s\")", params[right].name);
    error->code = ENOENT;
    return false;
}

const struct socket_settings *access_successor(const struct item *socket,
                                               const struct settings *settings)
{
    const struct item *item = items_find(settings->sockets, socket->key);
    return item && params_equal(params + RIGHTS, socket->common, item->common) ? item->common
                                                                               : NULL;
}

bool access_is_revoked(const struct settings *before, const struct settings *now, enum right right,
                       const char *name)
{
    for (size_t index = 0; before && index < before->sockets.count; index++) {
        const struct item *socket = &before->sockets.at[index];
        if (!access_allows(socket->common, right, name))
            continue;
        const struct socket_settings *successor = access_successor(socket, now);
        if (!successor || !access_allows(successor, right, name))
            return true;
    }
    return false;
}
