/* JSON-RPC 2.0 on a Unix socket, one message a line. The loop's thread alone.
 * A client's requests are answered in order, one for each turn of the loop, and only while it
 * reads its replies; so no client can starve another or fill the daemon's memory. */
#pragma once

#include <uv.h>

#include "config/json.h"

struct server;

/* Lives until closed() is called, which is never while a call awaits its answer. */
struct client {
    uint64_t id;    /* no other client of the process has it */
    void *entrance; /* from the server's setup */
    pid_t pid;
    unsigned subscriptions; /* a bit for each kind of event; the owner sets them */
    bool has_readers;       /* the owner's */
};

struct server_handlers {
    void *context;

    /* Must answer, now or later. `params` is an object, and lives until the answer. */
    void (*call)(void *context, struct client *client, const char *method, const cJSON *params);
    void (*closed)(void *context, struct client *client);
};

struct server_setup {
    struct server_handlers handlers;
    void *entrance; /* the owner's */
    unsigned most_clients;
    unsigned most_line_bytes;
};

/* Takes `fd`, a listening socket. */
struct server *server_start(uv_loop_t *loop, int fd, const struct server_setup *setup,
                            struct error *error);

/* Closes everything. The server frees itself once every call has been answered. */
void server_stop(struct server *server);

/* These take `result`, and close the descriptors. */
void server_reply(struct client *client, cJSON *result);
void server_reply_with_fds(struct client *client, cJSON *result, int *fds, size_t count);

/* ENOSYS stands for an unknown method, and ESTALE for a wrong generation. */
void server_refuse(struct client *client, const struct error *error);

/* Sends an event to those who have one of the `subscription` bits. `params` is JSON text. */
void server_notify(struct server *server, unsigned subscription, const char *name,
                   const char *params);

/* Tells the same clients of events that were lost before they got here. */
void server_count_lost(struct server *server, unsigned subscription, uint64_t count);

/* The bits that any client has. */
unsigned server_subscriptions(const struct server *server);
