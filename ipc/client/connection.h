/* What the library's parts share. Not installed. */
#pragma once

#include <cjson/cJSON.h>

#include "core/error.h"
#include "ipc/client/frisket.h"
#include "ipc/protocol.h"

/* Sets frisket_error(). */
void set_message(const char *format, ...) PRINTF_LIKE(1);
#define failure(result, ...) (set_message(__VA_ARGS__), result)

struct reply {
    cJSON *message;
    const cJSON *result;
    int code; /* of the daemon's error, or 0 */
    int fds[MAX_REPLY_FDS];
    size_t fd_count;
};

/* A connection that is made by its first call. */
struct frisket *connection_create(const char *path);
const char *connection_path(const struct frisket *daemon);

/* Ends the socket, and with it any holds. */
void connection_drop(struct frisket *daemon);

/* Finish the reply whatever this returns. */
int connection_call(struct frisket *daemon, const char *method, const cJSON *params, int timeout_ms,
                    struct reply *reply);
void reply_finish(struct reply *reply);

/* A number from a reply; 0 if it is absent. */
uint64_t reply_number(const cJSON *object, const char *key);

/* Maps the whole of a descriptor, or returns NULL with the message set. */
void *map_shared(int fd, int protection, size_t *size);
