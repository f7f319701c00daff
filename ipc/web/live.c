/* POST /api/live: one endless answer with all that a page shows: the config, the status, frames.
 *
 * Everything here belongs to the viewer's connection and ends with it. A message is made only when
 * the last has left, so a slow viewer gets fewer frames and not older ones. No frame is kept, and
 * news of a change goes first: the frames that follow a config obey its privacy areas. */
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/text.h"
#include "core/wait.h"
#include "ipc/web/preview.h"
#include "ipc/web/routes.h"
#include "ipc/web/whole.h"

#define MOST_PIPELINES 64
#define MOST_FPS 60
#define STATUS_PERIOD_US 1000000
#define STATUS_DELAY_US 100000 /* after an event, so that a burst of them costs one call */
#define PIECE_BYTES 16384

struct view {
    char pipeline[NAME_SIZE];
    struct preview_options options;
    struct frisket_reader *reader; /* NULL until the pipeline exists */
    int64_t due_us;
};

struct stream {
    const struct site *site;
    int viewer_fd;
    struct frisket *daemon;
    char camera[NAME_SIZE]; /* whose whole picture is the last view; or empty */
    struct view views[MOST_PIPELINES + 1];
    size_t view_count;
    size_t turn;
    int64_t frame_period_us;
    bool needs_config;
    int64_t status_due_us;
    struct bytes message;
    size_t sent;
};

static const char *whole_pipeline(const struct stream *stream)
{
    return stream->camera[0] ? stream->views[stream->view_count - 1].pipeline : NULL;
}

static bool send_json(struct stream *stream, cJSON *head)
{
    stream->message = message_pack(head, (struct bytes){0}, (struct bytes){0});
    return stream->message.data != NULL;
}

/* A reload drops the whole picture's pipeline, so each config is checked for it. */
static void open_views(struct stream *stream, cJSON *head)
{
    const cJSON *pipelines = json_get(json_get(head, "config"), "pipelines");
    const char *whole = whole_pipeline(stream);
    if (whole && !json_get(pipelines, whole) &&
        whole_add(stream->daemon, whole, stream->camera) != FRISKET_OK)
        cJSON_AddStringToObject(head, "camera_fault", frisket_error());
    for (struct view *view = stream->views; view < stream->views + stream->view_count; view++)
        if (!view->reader)
            frisket_reader_open(stream->daemon, view->pipeline, FRISKET_SNAPSHOT, &view->reader);
}

static bool send_config(struct stream *stream)
{
    cJSON *head = ask_daemon(stream->daemon, "config.get");
    if (!head)
        return false;
    stream->needs_config = false;
    cJSON_AddStringToObject(head, "type", "config");
    cJSON_AddBoolToObject(head, "read_only", stream->site->is_read_only);
    open_views(stream, head);
    return send_json(stream, head);
}

static bool send_status(struct stream *stream)
{
    cJSON *head = ask_daemon(stream->daemon, "status");
    if (!head)
        return false;
    stream->status_due_us = clock_us() + STATUS_PERIOD_US;
    cJSON_AddStringToObject(head, "type", "status");
    return send_json(stream, head);
}

/* The views take turns, so that a slow link serves them all. */
static bool send_frame(struct stream *stream)
{
    for (size_t count = 0; count < stream->view_count; count++) {
        struct view *view = &stream->views[stream->turn++ % stream->view_count];
        int64_t now_us = clock_us();
        if (!view->reader || view->due_us > now_us)
            continue;
        stream->message = preview_take(view->reader, view->pipeline, &view->options);
        if (stream->message.data) {
            view->due_us = MAX(view->due_us + stream->frame_period_us, now_us);
            return true;
        }
    }
    return false;
}

/* Returns false if the daemon has gone. */
static bool read_events(struct stream *stream)
{
    char *text = NULL;
    int result = FRISKET_OK;
    while ((result = frisket_next_event(stream->daemon, 0, &text)) == FRISKET_OK) {
        cJSON *event = cJSON_Parse(text);
        /* Any but a change of state, since the events that were `lost` may have had a config. */
        stream->needs_config |= !json_get(json_get(event, "params"), "state");
        stream->status_due_us = MIN(stream->status_due_us, clock_us() + STATUS_DELAY_US);
        cJSON_Delete(event);
        free(text);
    }
    return result == FRISKET_TIMEOUT;
}

/* Returns false if the viewer has gone. */
static bool wait_for_news(const struct stream *stream, int64_t looked_us)
{
    struct pollfd fds[2 + COUNT_OF(stream->views)] = {{stream->viewer_fd, POLLRDHUP},
                                                      {frisket_fd(stream->daemon), POLLIN}};
    size_t count = 2;
    int64_t deadline_us = stream->status_due_us;
    for (const struct view *view = stream->views; view < stream->views + stream->view_count;
         view++) {
        if (view->due_us > looked_us)
            deadline_us = MIN(deadline_us, view->due_us);
        else if (view->reader)
            fds[count++] = (struct pollfd){frisket_reader_fd(view->reader), POLLIN};
    }
    wait_for_fds(fds, count, deadline_us);
    return fds[0].revents == 0;
}

/* Returns false at the stream's end. */
static bool make_message(struct stream *stream)
{
    while (read_events(stream)) {
        int64_t now_us = clock_us();
        if (stream->needs_config)
            return send_config(stream);
        if (now_us >= stream->status_due_us)
            return send_status(stream);
        if (send_frame(stream))
            return true;
        if (!wait_for_news(stream, now_us))
            break;
    }
    return false;
}

static ssize_t on_read(void *own, UNUSED uint64_t position, char *piece, size_t room)
{
    struct stream *stream = own;
    if (stream->sent == stream->message.size) {
        free(stream->message.data);
        stream->message = (struct bytes){0};
        stream->sent = 0;
        if (!make_message(stream))
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    size_t size = MIN(room, stream->message.size - stream->sent);
    memcpy(piece, stream->message.data + stream->sent, size);
    stream->sent += size;
    return (ssize_t)size;
}

static void stream_destroy(void *own)
{
    struct stream *stream = own;
    for (size_t index = 0; index < stream->view_count; index++)
        frisket_reader_close(stream->views[index].reader);
    if (stream->daemon && whole_pipeline(stream))
        whole_remove(stream->daemon, whole_pipeline(stream));
    frisket_close(stream->daemon);
    free(stream->message.data);
    free(stream);
}

static bool read_name(const cJSON *value, char name[NAME_SIZE])
{
    if (!cJSON_IsString(value) || strlen(value->valuestring) >= NAME_SIZE)
        return false;
    text_copy(name, NAME_SIZE, value->valuestring);
    return true;
}

static bool read_request(struct stream *stream, const cJSON *body)
{
    const cJSON *pipelines = json_get(body, "pipelines");
    const cJSON *camera = json_get(body, "camera");
    double width = cJSON_GetNumberValue(json_get(body, "width"));
    double fps = cJSON_GetNumberValue(json_get(body, "fps"));
    if (!cJSON_IsArray(pipelines) || cJSON_GetArraySize(pipelines) > MOST_PIPELINES ||
        !(width >= 1 && width <= UINT16_MAX) || !(fps >= 1 && fps <= MOST_FPS))
        return false;
    stream->frame_period_us = (int64_t)(1e6 / fps);
    for (const cJSON *name = pipelines->child; name; name = name->next) {
        struct view *view = &stream->views[stream->view_count++];
        view->options = (struct preview_options){(uint32_t)width, .has_picture = !camera,
                                                 .has_mask = cJSON_IsTrue(json_get(body, "masks"))};
        if (!read_name(name, view->pipeline))
            return false;
    }
    if (!camera)
        return true;
    struct view *whole = &stream->views[stream->view_count++];
    whole->options = (struct preview_options){(uint32_t)width, .has_picture = true};
    whole_choose_name(whole->pipeline);
    return read_name(camera, stream->camera);
}

/* Returns the HTTP status, and for a failure its reason. */
static unsigned stream_open(struct stream *stream, const cJSON *body, const char **reason)
{
    *reason = "This takes `pipelines` (up to 64 names), `width`, `fps` (1 to 60), and optionally "
              "`masks` and `camera`.";
    if (!read_request(stream, body))
        return MHD_HTTP_BAD_REQUEST;
    *reason = "A camera's whole picture is not shown with --read-only.";
    if (whole_pipeline(stream) && stream->site->is_read_only)
        return MHD_HTTP_FORBIDDEN;
    if (frisket_connect(stream->site->socket, &stream->daemon) != FRISKET_OK ||
        frisket_call(stream->daemon, "subscribe",
                     "{\"events\": [\"config\", \"camera\", \"pipeline\"]}", NULL) != FRISKET_OK ||
        !send_config(stream)) {
        *reason = frisket_error();
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
    /* The kernel would otherwise queue megabytes of old frames for a slow viewer. */
    setsockopt(stream->viewer_fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){PIECE_BYTES}, sizeof(int));
    return MHD_HTTP_OK;
}

enum MHD_Result serve_live(const struct site *site, struct MHD_Connection *connection,
                           const cJSON *body)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return MHD_NO;
    stream->site = site;
    stream->viewer_fd = request_fd(connection);
    const char *reason = NULL;
    unsigned status = stream_open(stream, body, &reason);
    if (status != MHD_HTTP_OK) {
        enum MHD_Result result = reply_sentence(connection, status, reason);
        stream_destroy(stream);
        return result;
    }
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, PIECE_BYTES, on_read, stream, stream_destroy);
    if (response)
        MHD_add_response_header(response, "X-Accel-Buffering", "no"); /* for nginx in front */
    else
        stream_destroy(stream);
    return reply_with(connection, status, "application/octet-stream", response);
}
