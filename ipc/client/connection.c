#include "ipc/client/connection.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/clock.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/wait.h"

#define READ_BYTES 16384
#define EVENT_START "{\"jsonrpc\":\"2.0\",\"method\":"

/* Events beyond this are lost, so that a program that never takes them does not grow. */
#define MOST_EVENT_BYTES (4 << 20)

/* One that arrived while a call awaited its reply. */
struct event {
    STAILQ_ENTRY(event) link;
    char *text;
};

struct frisket {
    char *path;
    int fd;
    unsigned last_id;
    unsigned unanswered; /* requests; the daemon answers them in order */
    cJSON *answer;       /* to the last request, until it is taken */
    char *input;
    size_t capacity;
    size_t length;
    size_t start; /* of the first line in the input that has not been taken */
    STAILQ_HEAD(, event) events;
    size_t event_bytes;
    size_t lost_events;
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
    daemon->start = 0;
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

/* The group of the socket; or if its folder may not be entered, of that. */
static void name_group(const char *socket_path, char *name, size_t size)
{
    char path[sizeof(struct sockaddr_un)];
    text_copy(path, sizeof path, socket_path);
    struct stat status = {0};
    for (char *slash; stat(path, &status) < 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
    struct group group;
    struct group *found = NULL;
    char members[16384];
    getgrgid_r(status.st_gid, &group, members, sizeof members, &found);
    if (found)
        text_copy(name, size, found->gr_name);
    else
        snprintf(name, size, "%u", status.st_gid);
}

static int explain_refusal(const char *path, int cause)
{
    if (cause == EACCES) {
        char group[NAME_SIZE];
        name_group(path, group, sizeof group);
        return failure(FRISKET_NO_DAEMON,
                       "no permission to use %s; join the socket's group, %s, and log in again",
                       path, group);
    }
    return failure(FRISKET_NO_DAEMON, "cannot connect to %s: %s; %s", path, strerror(cause),
                   cause == EAGAIN
                       ? "the daemon is taking no connections, so try again or restart it"
                       : "start frisketd, or name its socket in FRISKET_SOCKET");
}

static int dial(struct frisket *daemon)
{
    struct pollfd hangup = {.fd = daemon->fd};
    if (daemon->fd >= 0 && poll(&hangup, 1, 0) <= 0)
        return FRISKET_OK;
    connection_drop(daemon);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(daemon->path) >= sizeof address.sun_path)
        return failure(FRISKET_NO_DAEMON, "%s is too long for a socket; use a shorter path to it",
                       daemon->path);
    text_copy(address.sun_path, sizeof address.sun_path, daemon->path);
    daemon->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (daemon->fd < 0)
        return failure(FRISKET_SYSTEM, "cannot create a socket: %s", strerror(errno));
    if (connect(daemon->fd, (struct sockaddr *)&address, sizeof address) == 0)
        return FRISKET_OK;
    int result = explain_refusal(daemon->path, errno);
    connection_drop(daemon);
    return result;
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
    daemon->event_bytes -= strlen(text);
    return text;
}

static void push_event(struct frisket *daemon, const char *text)
{
    bool has_room = daemon->event_bytes < MOST_EVENT_BYTES && daemon->lost_events == 0;
    struct event *event = has_room ? malloc(sizeof *event) : NULL;
    if (!event || !(event->text = strdup(text))) {
        free(event);
        daemon->lost_events++;
        return;
    }
    daemon->event_bytes += strlen(text);
    STAILQ_INSERT_TAIL(&daemon->events, event, link);
}

void frisket_close(struct frisket *daemon)
{
    if (!daemon)
        return;
    connection_drop(daemon);
    while (!STAILQ_EMPTY(&daemon->events))
        free(pop_event(daemon));
    cJSON_Delete(daemon->answer);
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
    if (daemon->start > 0) {
        daemon->length -= daemon->start;
        memmove(daemon->input, daemon->input + daemon->start, daemon->length);
        daemon->start = 0;
    }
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

/* The line is good until the next read. */
static int read_line(struct frisket *daemon, int64_t deadline_us, struct reply *reply, char **line)
{
    for (size_t searched = 0;;) {
        size_t unread = daemon->length - daemon->start;
        char *newline = unread > searched ? memchr(daemon->input + daemon->start + searched, '\n',
                                                   unread - searched)
                                          : NULL;
        if (newline) {
            *newline = '\0';
            *line = daemon->input + daemon->start;
            daemon->start = (size_t)(newline + 1 - daemon->input);
            return FRISKET_OK;
        }
        searched = unread;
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
    char *line = NULL;
    int result = read_line(daemon, deadline_us, reply, &line);
    if (result != FRISKET_OK)
        return result;
    /* Parsing each event could make this slower than a flood of them. */
    if (daemon->unanswered == 0 || strncmp(line, EVENT_START, strlen(EVENT_START)) == 0) {
        push_event(daemon, line);
        return FRISKET_OK;
    }
    cJSON *message = cJSON_Parse(line);
    if (!message)
        return lose_daemon(daemon, "does not speak JSON-RPC");
    if (member(message, "method"))
        push_event(daemon, line);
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
    int result = text ? dial(daemon) : failure(FRISKET_SYSTEM, "out of memory");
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
        if (!daemon->answer && clock_us() >= deadline_us &&
            !memchr(daemon->input + daemon->start, '\n', daemon->length - daemon->start))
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

/* In the words that the daemon uses for the events that it drops itself. */
static int report_lost_events(struct frisket *daemon, char **event)
{
    if (asprintf(event, "{\"jsonrpc\":\"2.0\",\"method\":\"lost\",\"params\":{\"count\":%zu}}",
                 daemon->lost_events) < 0) {
        *event = NULL;
        return failure(FRISKET_SYSTEM, "out of memory");
    }
    daemon->lost_events = 0;
    return FRISKET_OK;
}

int frisket_next_event(struct frisket *daemon, int timeout_ms, char **event)
{
    int64_t deadline_us = deadline_after(timeout_ms);
    while (!(*event = pop_event(daemon))) {
        if (daemon->lost_events > 0)
            return report_lost_events(daemon, event);
        int result = sort_message(daemon, deadline_us, NULL);
        if (result != FRISKET_OK)
            return result;
    }
    return FRISKET_OK;
}
