#include "ipc/client/connection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "core/clock.h"
#include "core/lines.h"
#include "core/memory.h"
#include "core/wait.h"
#include "ipc/client/backlog.h"
#include "ipc/client/dial.h"

#define EVENT_START "{\"jsonrpc\":\"2.0\",\"method\":"

struct frisket {
    char *path;
    int fd;
    unsigned last_id;
    unsigned unanswered; /* requests; the daemon answers them in order */
    cJSON *answer;       /* to the last request, until it is taken */
    struct lines input;
    struct backlog backlog;
};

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
    backlog_init(&daemon->backlog);
    return daemon;
}

const char *connection_path(const struct frisket *daemon)
{
    return daemon->path;
}

void connection_drop(struct frisket *daemon)
{
    close_fd(&daemon->fd);
    lines_finish(&daemon->input);
    daemon->unanswered = 0;
}

int frisket_fd(const struct frisket *daemon)
{
    return daemon->fd;
}

static int lose_daemon(struct frisket *daemon, const char *how)
{
    connection_drop(daemon);
    return failure(FRISKET_NO_DAEMON, "the daemon at %s %s", daemon->path, how);
}

static int connect_if_needed(struct frisket *daemon)
{
    struct pollfd hangup = {.fd = daemon->fd};
    if (daemon->fd >= 0 && poll(&hangup, 1, 0) <= 0)
        return FRISKET_OK;
    connection_drop(daemon);
    return dial(daemon->path, &daemon->fd);
}

int frisket_connect(const char *socket_path, struct frisket **daemon)
{
    *daemon = connection_create(dial_path(socket_path));
    int result = *daemon ? connect_if_needed(*daemon) : failure(FRISKET_SYSTEM, "out of memory");
    if (result != FRISKET_OK) {
        frisket_close(*daemon);
        *daemon = NULL;
    }
    return result;
}

void frisket_close(struct frisket *daemon)
{
    if (!daemon)
        return;
    connection_drop(daemon);
    backlog_finish(&daemon->backlog);
    cJSON_Delete(daemon->answer);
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
    struct iovec room = lines_make_room(&daemon->input);
    if (!room.iov_base)
        return failure(FRISKET_SYSTEM, "out of memory");
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_REPLY_FDS * sizeof(int))];
    struct msghdr received = {
        .msg_iov = &room,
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
    daemon->input.end += (size_t)length;
    return FRISKET_OK;
}

static int await_line(struct frisket *daemon, int64_t deadline_us, struct reply *reply)
{
    while (!lines_has_whole(&daemon->input)) {
        if (daemon->fd < 0)
            return lose_daemon(daemon, "closed the connection");
        int ready = wait_for_fds(&(struct pollfd){daemon->fd, POLLIN, 0}, 1, deadline_us);
        if (ready < 0)
            return interrupted();
        if (ready == 0)
            return failure(FRISKET_TIMEOUT, "nothing came from the daemon in time");
        int result = receive(daemon, reply);
        if (result != FRISKET_OK)
            return result;
    }
    return FRISKET_OK;
}

/* The result is the last member, and follows nothing that could hold its key. Printing it again
 * would take longer than the daemon did, and round its 64-bit numbers. */
static cJSON *with_result_text(cJSON *message, char *line)
{
    static const char key[] = "\"result\":";
    char *start = member(message, "result") ? strstr(line, key) : NULL;
    if (start) {
        *strrchr(start, '}') = '\0';
        cJSON_AddStringToObject(message, RESULT_TEXT, start + strlen(key));
    }
    return message;
}

/* Reads one message, and puts it where it will be looked for. */
static int sort_message(struct frisket *daemon, int64_t deadline_us, struct reply *reply)
{
    int result = await_line(daemon, deadline_us, reply);
    if (result != FRISKET_OK)
        return result;
    char *line = lines_take(&daemon->input);
    /* Parsing each event could make this slower than a flood of them. */
    if (daemon->unanswered == 0 || strncmp(line, EVENT_START, strlen(EVENT_START)) == 0) {
        backlog_add(&daemon->backlog, line);
        return FRISKET_OK;
    }
    cJSON *message = cJSON_Parse(line);
    if (!message)
        return lose_daemon(daemon, "does not speak JSON-RPC");
    if (member(message, "method"))
        backlog_add(&daemon->backlog, line);
    else if (--daemon->unanswered == 0)
        daemon->answer = with_result_text(message, line);
    if (daemon->answer != message)
        cJSON_Delete(message);
    return FRISKET_OK;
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
            return connection_give_up(daemon);
        } else if (receive(daemon, NULL) != FRISKET_OK) {
            return FRISKET_NO_DAEMON;
        }
    }
    return FRISKET_OK;
}

int connection_send(struct frisket *daemon, const char *method, const cJSON *params,
                    int64_t deadline_us)
{
    cJSON_Delete(daemon->answer);
    daemon->answer = NULL;
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "jsonrpc", "2.0");
    cJSON_AddNumberToObject(request, "id", ++daemon->last_id);
    cJSON_AddStringToObject(request, "method", method);
    if (params)
        cJSON_AddItemReferenceToObject(request, "params", (cJSON *)params);
    char *text = cJSON_PrintUnformatted(request);
    cJSON_Delete(request);
    int result = text ? connect_if_needed(daemon) : failure(FRISKET_SYSTEM, "out of memory");
    if (result == FRISKET_OK && strlen(text) > MAX_REQUEST_BYTES)
        result = failure(FRISKET_REFUSED, "a request has at most %d bytes", MAX_REQUEST_BYTES);
    if (result == FRISKET_OK)
        result = send_text(daemon, text, deadline_us);
    if (result == FRISKET_OK)
        result = send_text(daemon, "\n", deadline_us);
    daemon->unanswered += result == FRISKET_OK;
    free(text);
    return result;
}

static int read_answer(struct frisket *daemon, struct reply *reply)
{
    reply->result = member(reply->message, "result");
    if (reply->result)
        return FRISKET_OK;
    const cJSON *error = member(reply->message, "error");
    const cJSON *code = member(error, "code");
    const char *text = cJSON_GetStringValue(member(error, "message"));
    if (!code || !text)
        return lose_daemon(daemon, "does not speak JSON-RPC");
    reply->code = code->valueint;
    return refusal(reply->code, cJSON_GetStringValue(member(member(error, "data"), "path")), text);
}

int connection_await(struct frisket *daemon, int64_t deadline_us, struct reply *reply)
{
    while (!daemon->answer) {
        if (daemon->unanswered == 0 && daemon->fd >= 0)
            return failure(FRISKET_REFUSED, "no request awaits a reply");
        int result = sort_message(daemon, deadline_us, reply);
        if (result != FRISKET_OK)
            return result;
        /* Under a flood of events no read ever waits. A whole line is never left for poll() to
         * miss. */
        if (!daemon->answer && clock_us() >= deadline_us && !lines_has_whole(&daemon->input))
            return failure(FRISKET_TIMEOUT, "the daemon sent only events in that time");
    }
    reply->message = daemon->answer;
    daemon->answer = NULL;
    return read_answer(daemon, reply);
}

int connection_give_up(struct frisket *daemon)
{
    return lose_daemon(daemon, "does not answer");
}

int connection_call(struct frisket *daemon, const char *method, const cJSON *params, int timeout_ms,
                    struct reply *reply)
{
    *reply = (struct reply){0};
    int64_t deadline_us = deadline_after(timeout_ms);
    int result = connection_send(daemon, method, params, deadline_us);
    if (result == FRISKET_OK)
        result = connection_await(daemon, deadline_us, reply);
    return result == FRISKET_TIMEOUT ? connection_give_up(daemon) : result;
}

void reply_finish(struct reply *reply)
{
    cJSON_Delete(reply->message);
    for (size_t index = 0; index < reply->fd_count; index++)
        close_fd(&reply->fds[index]);
}

uint64_t reply_number(const cJSON *object, const char *key)
{
    const cJSON *value = member(object, key);
    return cJSON_IsNumber(value) && value->valuedouble > 0 ? (uint64_t)value->valuedouble : 0;
}

int frisket_next_event(struct frisket *daemon, int timeout_ms, char **event)
{
    int64_t deadline_us = deadline_after(timeout_ms);
    for (;;) {
        int result = backlog_take(&daemon->backlog, event);
        if (result == FRISKET_OK && !*event)
            result = sort_message(daemon, deadline_us, NULL);
        if (result != FRISKET_OK || *event)
            return result;
    }
}
