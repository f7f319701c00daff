/* What the entries of `sockets` allow. Pure functions of settings. */
#pragma once

#include "daemon/settings.h"

enum right {
    RIGHT_READ, /* of a pipeline */
    RIGHT_FEED, /* of a camera */
    RIGHT_MASKS,
    RIGHTS
};

/* The common struct of a socket's item. */
struct socket_settings {
    struct texts names[RIGHTS]; /* sorted */
    const char *group;          /* or NULL */
};

extern const struct family socket_family;

/* Checks that each socket names what there is. */
bool access_check(const struct settings *settings, struct error *error);

/* Here NULL stands for the control socket, which allows everything. */
bool access_allows(const struct socket_settings *socket, enum right right, const char *name);
bool access_shows_camera(const struct socket_settings *socket, const char *name);

/* As access_allows(), with an error that is the same whether or not the thing exists. */
bool access_require(const struct socket_settings *socket, enum right right, const char *name,
                    struct error *error);

/* The entry in `settings` that goes on serving the users of `socket`. NULL if there is none, or its
 * group differs. */
const struct socket_settings *access_successor(const struct item *socket,
                                               const struct settings *settings);

/* Whether a socket of `before`, which may be NULL, loses this right. */
bool access_is_revoked(const struct settings *before, const struct settings *now, enum right right,
                       const char *name);
