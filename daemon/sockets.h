/* The control socket and the limited ones. The loop's thread alone, but for drafts. */
#pragma once

#include "daemon/access.h"
#include "ipc/server.h"

/* A limited socket has limits of its own, so that its users cannot crowd out any other's. */
#define CONTROL_CLIENTS 2048
#define LIMITED_CLIENTS 1024
#define LIMITED_REQUEST_BYTES (16 << 10)

/* What a client's `entrance` points to, while it can make calls. */
struct entrance {
    struct server *server;
    char name[NAME_SIZE];
    const struct socket_settings *rights; /* NULL for the control socket */
};

struct sockets {
    uv_loop_t *loop;
    const char *folder;
    struct server_handlers handlers;
    bool control_is_inherited;
    struct settings *settings; /* that the rights point into; NULL at first */

    /* The control socket, and then one for each entry of the settings. None after a stop. */
    struct entrance *entrances[1 + MAX_SOCKETS];
    size_t count;
};

/* The listeners that new settings need, made before those are accepted. */
struct socket_drafts {
    struct settings *settings;
    int fds[MAX_SOCKETS]; /* parallel to their sockets; -1 where the one in force serves */
};

/* Takes the control socket from systemd, or makes it in the folder. */
bool sockets_start(struct sockets *sockets, struct error *error);
void sockets_stop(struct sockets *sockets);

/* Any thread. `before` may be NULL. The drafts are to be finished even after a failure. */
bool socket_drafts_init(struct socket_drafts *drafts, const char *folder, struct settings *settings,
                        const struct settings *before, struct error *error);
void socket_drafts_finish(struct socket_drafts *drafts, const char *folder);

/* Puts the drafts' settings in force, and hangs up on writers that they no longer allow. */
void sockets_adopt(struct sockets *sockets, struct socket_drafts *drafts);

/* Remembers the right by which a writer came; see writer_grant.serial. */
void sockets_note_writer(const struct entrance *entrance, enum right right, const char *camera,
                         uint64_t serial);
