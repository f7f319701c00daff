/* The socket to the daemon: requests, their replies, and events. One thread at a time.
 * Not installed. */
#pragma once

#include <cjson/cJSON.h>

#include "ipc/client/failure.h"
#include "ipc/protocol.h"

#define member(object, key) cJSON_GetObjectItemCaseSensitive(object, key)

/* The member of a reply's message that has its result as the daemon wrote it. */
#define RESULT_TEXT "result_text"

struct reply {
    cJSON *message;
    const cJSON *result;
    int code; /* of the daemon's error, or 0 */
    int fds[MAX_REPLY_FDS];
    size_t fd_count;
};

/* A connection that is made by its first request. */
struct frisket *connection_create(const char *path);
const char *connection_path(const struct frisket *daemon);

/* Ends the socket, and with it any holds. */
void connection_drop(struct frisket *daemon);

/* The same, as the failure for a daemon that does not answer. */
int connection_give_up(struct frisket *daemon);

int connection_send(struct frisket *daemon, const char *method, const cJSON *params,
                    int64_t deadline_us);

/* For the last request. The reply starts zeroed; finish it whatever this returns. */
int connection_await(struct frisket *daemon, int64_t deadline_us, struct reply *reply);

/* Both of those, giving up at the timeout. It zeroes the reply. */
int connection_call(struct frisket *daemon, const char *method, const cJSON *params, int timeout_ms,
                    struct reply *reply);
void reply_finish(struct reply *reply);

/* A number from a reply; 0 if it is absent. */
uint64_t reply_number(const cJSON *object, const char *key);
