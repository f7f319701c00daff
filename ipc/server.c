#include "ipc/server.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/lines.h"
#include "core/memory.h"
#include "ipc/protocol.h"
#include "ipc/rpc.h"

/* A subscriber with this much unread loses events. */
#define MAX_QUEUED_BYTES (256 << 10)
#define KEPT_INPUT_BYTES (64 << 10)

struct connection {
    struct client client;
    LIST_ENTRY(connection) link;
    struct server *server;
    uv_pipe_t pipe;
    uv_idle_t next_turn;
    unsigned users; /* open handles, and the call that awaits its answer */

    struct lines input;
    bool input_ended;

    cJSON *request; /* while it awaits its answer */
    const struct output *unsent_answer;
    uint64_t lost_events;
};

struct server {
    uv_pipe_t listener;
    struct server_setup setup;
    LIST_HEAD(, connection) connections;
    unsigned users; /* the listener and the connections */
};

struct output {
    uv_write_t write;
    char text[];
};

static uint64_t last_id;

static void take_turn(struct connection *connection);

static uv_stream_t *stream_of(struct connection *connection)
{
    return (uv_stream_t *)&connection->pipe;
}

static bool is_closing(struct connection *connection)
{
    return uv_is_closing((uv_handle_t *)&connection->pipe);
}

static void server_release(struct server *server)
{
    if (--server->users == 0)
        free(server);
}

static void connection_release(struct connection *connection)
{
    if (--connection->users > 0)
        return;
    struct server *server = connection->server;
    LIST_REMOVE(connection, link);
    server->setup.handlers.closed(server->setup.handlers.context, &connection->client);
    lines_finish(&connection->input);
    free(connection);
    server_release(server);
}

static void on_handle_closed(uv_handle_t *handle)
{
    connection_release(handle->data);
}

static void close_connection(struct connection *connection)
{
    if (is_closing(connection))
        return;
    uv_close((uv_handle_t *)&connection->pipe, on_handle_closed);
    uv_close((uv_handle_t *)&connection->next_turn, on_handle_closed);
}

static void on_next_turn(uv_idle_t *idle)
{
    uv_idle_stop(idle);
    take_turn(idle->data);
}

static void ask_for_turn(struct connection *connection)
{
    if (!is_closing(connection))
        uv_idle_start(&connection->next_turn, on_next_turn);
}

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    if (connection->unsent_answer == (struct output *)write)
        connection->unsent_answer = NULL;
    free(write);
    /* A client that has gone may still have left requests to carry out. */
    if (status < 0)
        connection->client.subscriptions = 0;
    ask_for_turn(connection);
}

/* Queues the pieces as one line. */
static void send_line(struct connection *connection, const char *const *pieces, size_t count,
                      bool is_answer)
{
    if (is_closing(connection))
        return;
    size_t length = 1;
    for (size_t index = 0; index < count; index++)
        length += strlen(pieces[index]);
    struct output *output = malloc(sizeof *output + length);
    if (!output) {
        close_connection(connection);
        return;
    }
    char *end = output->text;
    for (size_t index = 0; index < count; index++)
        end = stpcpy(end, pieces[index]);
    *end = '\n';
    uv_buf_t buffer = uv_buf_init(output->text, (unsigned)length);
    if (uv_write(&output->write, stream_of(connection), &buffer, 1, on_written) < 0) {
        free(output);
        ask_for_turn(connection);
    } else if (is_answer) {
        connection->unsent_answer = output;
    }
}

static void send_event(struct connection *connection, const char *name, const char *params)
{
    const char *pieces[] = {"{\"jsonrpc\":\"2.0\",\"method\":\"", name, "\",\"params\":", params,
                            "}"};
    send_line(connection, pieces, COUNT_OF(pieces), false);
}

static void report_lost(struct connection *connection)
{
    if (connection->lost_events == 0)
        return;
    char params[48];
    snprintf(params, sizeof params, "{\"count\":%" PRIu64 "}", connection->lost_events);
    connection->lost_events = 0;
    send_event(connection, "lost", params);
}

/* Takes `text`, which is NULL if memory ran out. The first `sent` bytes are already out. */
static void send_answer(struct connection *connection, char *text, size_t sent)
{
    if (text)
        send_line(connection, &(const char *){text + sent}, 1, true);
    else
        close_connection(connection);
    free(text);
}

static void end_call(struct connection *connection)
{
    cJSON_Delete(connection->request);
    connection->request = NULL;
    ask_for_turn(connection);
    connection_release(connection);
}

void server_refuse(struct client *client, const struct error *error)
{
    struct connection *connection = (struct connection *)client;
    const cJSON *id = json_get(connection->request, "id");
    if (id)
        send_answer(connection, rpc_print_error(id, rpc_code_for(error), error), 0);
    end_call(connection);
}

void server_reply(struct client *client, cJSON *result)
{
    server_reply_with_fds(client, result, NULL, 0);
}

/* libuv passes only descriptors of streams, so the line's first byte goes by hand. */
static bool send_fds(struct connection *connection, const char *text, const int *fds, size_t count)
{
    uv_os_fd_t socket = -1;
    if (uv_stream_get_write_queue_size(stream_of(connection)) > 0 ||
        uv_fileno((uv_handle_t *)&connection->pipe, &socket) < 0)
        return false;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_REPLY_FDS * sizeof(int))] = {0};
    struct msghdr message = {
        .msg_iov = &(struct iovec){(void *)text, 1},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = CMSG_SPACE(count * sizeof(int)),
    };
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), fds, count * sizeof(int));
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

void server_reply_with_fds(struct client *client, cJSON *result, int *fds, size_t count)
{
    struct connection *connection = (struct connection *)client;
    const cJSON *id = json_get(connection->request, "id");
    if (id) {
        char *text = rpc_print_result(id, result);
        bool passed = count > 0 && text && send_fds(connection, text, fds, count);
        if (count > 0 && !passed) {
            struct error error;
            error_set(&error, EBUSY, "cannot pass descriptors until earlier output is read");
            free(text);
            text = rpc_print_error(id, RPC_BUSY, &error);
        }
        send_answer(connection, text, passed);
    }
    for (size_t index = 0; index < count; index++)
        close_fd(&fds[index]);
    cJSON_Delete(result);
    end_call(connection);
}

static void handle_line(struct connection *connection, const char *line, size_t length)
{
    static const cJSON no_params = {.type = cJSON_Object};
    char *refusal = NULL;
    connection->request = rpc_parse_request(line, length, &refusal);
    if (!connection->request) {
        if (refusal)
            send_answer(connection, refusal, 0);
        ask_for_turn(connection);
        return;
    }
    const cJSON *params = json_get(connection->request, "params");
    struct server_handlers *handlers = &connection->server->setup.handlers;
    connection->users++;
    handlers->call(handlers->context, &connection->client,
                   json_get(connection->request, "method")->valuestring,
                   cJSON_IsObject(params) ? params : &no_params);
}

static void on_allocate(uv_handle_t *handle, UNUSED size_t suggested, uv_buf_t *buffer)
{
    struct connection *connection = handle->data;
    struct iovec room = lines_make_room(&connection->input);
    *buffer = uv_buf_init(room.iov_base, (unsigned)room.iov_len);
}

static void on_read(uv_stream_t *stream, ssize_t length, UNUSED const uv_buf_t *buffer)
{
    struct connection *connection = stream->data;
    if (length < 0)
        connection->input_ended = true;
    else
        connection->input.end += (size_t)length;
    uv_read_stop(stream);
    take_turn(connection);
}

static void refuse_and_close(struct connection *connection, enum rpc_code code, const char *what,
                             unsigned limit)
{
    struct error error;
    error_set(&error, EINVAL, "past the limit of %u %s", limit, what);
    lines_finish(&connection->input);
    connection->input_ended = true;
    send_answer(connection, rpc_print_error(NULL, code, &error), 0);
}

static void take_turn(struct connection *connection)
{
    /* An answer, or the end of a write, asks for another turn. */
    if (is_closing(connection) || connection->request || connection->unsent_answer)
        return;
    /* Events hold up no request, or a subscriber that is always behind would get no answer. */
    bool is_behind = uv_stream_get_write_queue_size(stream_of(connection)) > 0;
    if (!is_behind)
        report_lost(connection);
    struct lines *input = &connection->input;
    size_t length = lines_next_length(input);
    unsigned most_bytes = connection->server->setup.most_line_bytes;
    if (length > most_bytes) {
        refuse_and_close(connection, RPC_INVALID_REQUEST, "bytes a line", most_bytes);
    } else if (lines_has_whole(input) || (connection->input_ended && length > 0)) {
        handle_line(connection, lines_take(input), length);
    } else if (connection->input_ended) {
        connection->client.subscriptions = 0;
        if (!is_behind)
            close_connection(connection);
    } else {
        if (length == 0 && input->capacity > KEPT_INPUT_BYTES)
            lines_finish(input);
        uv_read_start(stream_of(connection), on_allocate, on_read);
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct server *server = listener->data;
    struct connection *connection = status < 0 ? NULL : calloc(1, sizeof *connection);
    if (!connection)
        return;
    connection->server = server;
    connection->client.id = ++last_id;
    connection->client.entrance = server->setup.entrance;
    connection->users = 2;
    uv_pipe_init(listener->loop, &connection->pipe, false);
    uv_idle_init(listener->loop, &connection->next_turn);
    connection->pipe.data = connection;
    connection->next_turn.data = connection;
    LIST_INSERT_HEAD(&server->connections, connection, link);
    server->users++;

    uv_os_fd_t socket = -1;
    struct ucred peer;
    if (uv_accept(listener, stream_of(connection)) < 0 ||
        uv_fileno((uv_handle_t *)&connection->pipe, &socket) < 0 ||
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0) {
        close_connection(connection);
        return;
    }
    connection->client.pid = peer.pid;
    if (server->users > server->setup.most_clients + 1)
        refuse_and_close(connection, RPC_BUSY, "connections", server->setup.most_clients);
    else
        take_turn(connection);
}

static void on_listener_closed(uv_handle_t *handle)
{
    server_release(handle->data);
}

struct server *server_start(uv_loop_t *loop, int fd, const struct server_setup *setup,
                            struct error *error)
{
    struct server *server = allocate(1, sizeof *server, error);
    if (!server) {
        close(fd);
        return NULL;
    }
    server->setup = *setup;
    server->users = 1;
    uv_pipe_init(loop, &server->listener, false);
    server->listener.data = server;
    int status = uv_pipe_open(&server->listener, fd);
    if (status == 0)
        status = uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
    else
        close(fd);
    if (status == 0)
        return server;
    error_set(error, EIO, "cannot listen: %s", uv_strerror(status));
    server_stop(server);
    return NULL;
}

void server_stop(struct server *server)
{
    for (struct connection *at = LIST_FIRST(&server->connections); at; at = LIST_NEXT(at, link))
        close_connection(at);
    uv_close((uv_handle_t *)&server->listener, on_listener_closed);
}

void server_notify(struct server *server, unsigned subscription, const char *name,
                   const char *params)
{
    for (struct connection *at = LIST_FIRST(&server->connections); at; at = LIST_NEXT(at, link)) {
        if (!(at->client.subscriptions & subscription))
            continue;
        if (uv_stream_get_write_queue_size(stream_of(at)) > MAX_QUEUED_BYTES) {
            at->lost_events++;
        } else {
            report_lost(at);
            send_event(at, name, params);
        }
    }
}

void server_count_lost(struct server *server, unsigned subscription, uint64_t count)
{
    for (struct connection *at = LIST_FIRST(&server->connections); at; at = LIST_NEXT(at, link)) {
        if (at->client.subscriptions & subscription) {
            at->lost_events += count;
            ask_for_turn(at);
        }
    }
}

unsigned server_subscriptions(const struct server *server)
{
    unsigned all = 0;
    for (struct connection *at = LIST_FIRST(&server->connections); at; at = LIST_NEXT(at, link))
        all |= at->client.subscriptions;
    return all;
}
