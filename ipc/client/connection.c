#include "ipc/client/connection.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/memory.h"
#include "core/text.h"
#include "core/wait.h"

#define CALL_TIMEOUT_MS 60000
#define READ_BYTES 16384

/* One that arrived while a call awaited its reply. */
struct event {
    STAILQ_ENTRY(event) link;
    char *text;
};

struct frisket {
    char *path;
    int fd;
    unsigned last_id;
    char *input;
    size_t capacity;
    size_t length;
    STAILQ_HEAD(, event) events;
};

static _Thread_local char message[1024];

const char *frisket_error(void)
{
    return message;
}

void set_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

struct frisket *connection_create(const char *path)
{
    struct frisket *daemon = calloc(1, sizeof *daemon);
    char *copy = strdup(path);
    if (!daemon || !copy) {
        free(daemon);
        free(copy);
        return NULL;
    }
    daemon->path = copy;
    daemon->fd = -1;
    STAILQ_INIT(&daemon->events);
    return daemon;
}

const char *connection_path(const struct frisket *daemon)
{
    return daemon->path;
}

void connection_drop(struct frisket *daemon)
{
    close_fd(&daemon->fd);
    daemon->length = 0;
}

static int lose_daemon(struct frisket *daemon, const char *how)
{
    connection_drop(daemon);
    return failure(FRISKET_NO_DAEMON, "the daemon at %s %s", daemon->path, how);
}

static int dial(struct frisket *daemon)
{
    struct pollfd hangup = {.fd = daemon->fd};
    if (daemon->fd >= 0 && poll(&hangup, 1, 0) <= 0)
        return FRISKET_OK;
    connection_drop(daemon);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(daemon->path) >= sizeof address.sun_path)
        return failure(FRISKET_NO_DAEMON, "%s is too long for a socket", daemon->path);
    text_copy(address.sun_path, sizeof address.sun_path, daemon->path);
    daemon->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (daemon->fd < 0)
        return failure(FRISKET_SYSTEM, "cannot create a socket: %s", strerror(errno));
    if (connect(daemon->fd, (struct sockaddr *)&address, sizeof address) == 0)
        return FRISKET_OK;
    set_message("cannot connect to %s: %s; %s", daemon->path, strerror(errno),
                errno == EACCES ? "join the socket's group, frisket, and log in again"
                                : "start frisketd, or name its socket in FRISKET_SOCKET");
    connection_drop(daemon);
    return FRISKET_NO_DAEMON;
}

int frisket_connect(const char *socket_path, struct frisket **daemon)
{
    if (!socket_path)
        socket_path = getenv("FRISKET_SOCKET");
    if (!socket_path || !socket_path[0])
        socket_path = DEFAULT_RUNTIME_DIR "/" CONTROL_SOCKET_NAME;
    *daemon = connection_create(socket_path);
    int result = *daemon ? dial(*daemon) : failure(FRISKET_SYSTEM, "out of memory");
    if (result != FRISKET_OK) {
        frisket_close(*daemon);
        *daemon = NULL;
    }
    return result;
}

static char *pop_event(struct frisket *daemon)
{
    struct event *event = STAILQ_FIRST(&daemon->events);
    if (!event)
        return NULL;
    char *text = event->text;
    STAILQ_REMOVE_HEAD(&daemon->events, link);
    free(event);
    return text;
}

void frisket_close(struct frisket *daemon)
{
    if (!daemon)
        return;
    connection_drop(daemon);
    while (!STAILQ_EMPTY(&daemon->events))
        free(pop_event(daemon));
    free(daemon->input);
    free(daemon->path);
    free(daemon);
}

static void keep_fds(struct msghdr *received, struct reply *reply)
{
    struct cmsghdr *header = CMSG_FIRSTHDR(received);
    if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
        if (reply && reply->fd_count < MAX_REPLY_FDS)
            reply->fds[reply->fd_count++] = fd;
        else
            close_fd(&fd);
    }
}

/* Reads what has arrived, if anything. */
static int receive(struct frisket *daemon, struct reply *reply)
{
    if (daemon->capacity - daemon->length < READ_BYTES) {
        size_t capacity = 2 * daemon->capacity + READ_BYTES;
        char *larger = realloc(daemon->input, capacity);
        if (!larger)
            return failure(FRISKET_SYSTEM, "out of memory");
        daemon->input = larger;
        daemon->capacity = capacity;
    }
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_REPLY_FDS * sizeof(int))];
    struct msghdr received = {
        .msg_iov =
            &(struct iovec){daemon->input + daemon->length, daemon->capacity - daemon->length},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    ssize_t length = recvmsg(daemon->fd, &received, MSG_CMSG_CLOEXEC);
    if (length < 0 && errno == EAGAIN)
        return FRISKET_OK;
    if (length <= 0)
        return lose_daemon(daemon, "closed the connection");
    keep_fds(&received, reply);
    daemon->length += (size_t)length;
    return FRISKET_OK;
}

static int read_line(struct frisket *daemon, int64_t deadline_us, struct reply *reply, char **line)
{
    char *newline = NULL;
    while (daemon->length == 0 || !(newline = memchr(daemon->input, '\n', daemon->length))) {
        int ready = wait_for_fds(&(struct pollfd){daemon->fd, POLLIN, 0}, 1, deadline_us);
        if (ready < 0)
            return failure(FRISKET_INTERRUPTED, "interrupted by a signal");
        if (ready == 0)
            return failure(FRISKET_TIMEOUT, "nothing came from the daemon in time");
        int result = receive(daemon, reply);
        if (result != FRISKET_OK)
            return result;
    }
    size_t length = (size_t)(newline - daemon->input);
    *line = strndup(daemon->input, length);
    daemon->length -= length + 1;
    memmove(daemon->input, newline + 1, daemon->length);
    return *line ? FRISKET_OK : failure(FRISKET_SYSTEM, "out of memory");
}

/* Goes on reading, since the daemon takes no request from a client that has events unread. */
static int send_text(struct frisket *daemon, const char *text, int64_t deadline_us)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t sent = send(daemon->fd, text, left, MSG_NOSIGNAL);
        if (sent >= 0) {
            text += sent;
            left -= (size_t)sent;
        } else if (errno != EAGAIN) {
            return lose_daemon(daemon, "closed the connection");
        } else if (wait_for_fds(&(struct pollfd){daemon->fd, POLLIN | POLLOUT, 0}, 1,
                                deadline_us) == 0) {
            return lose_daemon(daemon, "does not answer");
        } else if (receive(daemon, NULL) != FRISKET_OK) {
            return FRISKET_NO_DAEMON;
        }
    }
    return FRISKET_OK;
}

static int send_request(struct frisket *daemon, const char *method, const cJSON *params,
                        int64_t deadline_us)
{
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "jsonrpc", "2.0");
    cJSON_AddNumberToObject(request, "id", ++daemon->last_id);
    cJSON_AddStringToObject(request, "method", method);
    if (params)
        cJSON_AddItemReferenceToObject(request, "params", (cJSON *)params);
    char *text = cJSON_PrintUnformatted(request);
    cJSON_Delete(request);
    int result = FRISKET_OK;
    if (!text)
        result = failure(FRISKET_SYSTEM, "out of memory");
    else if (strlen(text) > MAX_REQUEST_BYTES)
        result = failure(FRISKET_REFUSED, "a request has at most %d bytes", MAX_REQUEST_BYTES);
    else if ((result = send_text(daemon, text, deadline_us)) == FRISKET_OK)
        result = send_text(daemon, "\n", deadline_us);
    free(text);
    return result;
}

static int read_answer(struct frisket *daemon, struct reply *reply)
{
    reply->result = cJSON_GetObjectItemCaseSensitive(reply->message, "result");
    if (reply->result)
        return FRISKET_OK;
    const cJSON *error = cJSON_GetObjectItemCaseSensitive(reply->message, "error");
    const cJSON *code = cJSON_GetObjectItemCaseSensitive(error, "code");
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(error, "message"));
    const char *path = cJSON_GetStringValue(
        cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(error, "data"), "path"));
    if (!code || !text)
        return lose_daemon(daemon, "does not speak JSON-RPC");
    reply->code = code->valueint;
    return failure(reply->code == RPC_NOT_FOUND ? FRISKET_NOT_FOUND : FRISKET_REFUSED, "%s%s%s",
                   path ? path : "", path ? ": " : "", text);
}

int connection_call(struct frisket *daemon, const char *method, const cJSON *params, int timeout_ms,
                    struct reply *reply)
{
    *reply = (struct reply){0};
    int64_t deadline_us = deadline_after(timeout_ms);
    int result = dial(daemon);
    if (result == FRISKET_OK)
        result = send_request(daemon, method, params, deadline_us);
    while (result == FRISKET_OK || result == FRISKET_INTERRUPTED) {
        char *line = NULL;
        result = read_line(daemon, deadline_us, reply, &line);
        if (result != FRISKET_OK)
            continue;
        reply->message = cJSON_Parse(line);
        struct event *event = NULL;
        if (!cJSON_HasObjectItem(reply->message, "method") || !(event = malloc(sizeof *event))) {
            free(line);
            return read_answer(daemon, reply);
        }
        event->text = line;
        STAILQ_INSERT_TAIL(&daemon->events, event, link);
        cJSON_Delete(reply->message);
        reply->message = NULL;
    }
    /* A late answer would be taken for the next call's. */
    return result == FRISKET_TIMEOUT ? lose_daemon(daemon, "does not answer") : result;
}

void reply_finish(struct reply *reply)
{
    cJSON_Delete(reply->message);
    for (size_t index = 0; index < reply->fd_count; index++)
        close_fd(&reply->fds[index]);
}

uint64_t reply_number(const cJSON *object, const char *key)
{
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNumber(value) && value->valuedouble > 0 ? (uint64_t)value->valuedouble : 0;
}

int frisket_call(struct frisket *daemon, const char *method, const char *params, char **result)
{
    /* The text goes as it is, on one line, so that the daemon's strict reader judges it. */
    cJSON *parsed = params ? cJSON_ParseWithOpts(params, NULL, true) : NULL;
    bool is_object = cJSON_IsObject(parsed);
    cJSON_Delete(parsed);
    if (params && !is_object)
        return failure(FRISKET_REFUSED, "the parameters are not a JSON object");
    cJSON *raw = params ? cJSON_CreateRaw(params) : NULL;
    for (char *at = raw ? raw->valuestring : NULL; at && (at = strchr(at, '\n'));)
        *at = '\r';

    struct reply reply;
    int outcome = connection_call(daemon, method, raw, CALL_TIMEOUT_MS, &reply);
    if (result) {
        *result = outcome == FRISKET_OK ? cJSON_PrintUnformatted(reply.result) : NULL;
        if (outcome == FRISKET_OK && !*result)
            outcome = failure(FRISKET_SYSTEM, "out of memory");
    }
    reply_finish(&reply);
    cJSON_Delete(raw);
    return outcome;
}

int frisket_next_event(struct frisket *daemon, int timeout_ms, char **event)
{
    *event = pop_event(daemon);
    if (*event)
        return FRISKET_OK;
    if (daemon->fd < 0)
        return lose_daemon(daemon, "closed the connection");
    return read_line(daemon, deadline_after(timeout_ms), NULL, event);
}

void *map_shared(int fd, int protection, size_t *size)
{
    struct stat status;
    void *memory = MAP_FAILED;
    if (fstat(fd, &status) == 0) {
        *size = (size_t)status.st_size;
        memory = mmap(NULL, *size, protection, MAP_SHARED, fd, 0);
    }
    if (memory != MAP_FAILED)
        return memory;
    set_message("cannot map the daemon's memory: %s", strerror(errno));
    return NULL;
}
