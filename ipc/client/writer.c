/* Writers of frames and of masks. Both borrow buffers from the daemon and commit them. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/clock.h"
#include "core/inbox_wire.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/wait.h"
#include "ipc/client/connection.h"
#include "ipc/client/region.h"

#define MOST_BUFFERS 64
#define OPEN_TIMEOUT_MS 10000

/* A camera may still be opening, or reading the last commits of a writer that has just left. */
#define NOT_READY_MS 5000
#define BUSY_MS 500
#define RETRY_MS 5

struct frisket_writer {
    struct region *region;
    int socket;
    bool is_feed;
    bool drops_when_full;
    uint64_t dropped;
    uint64_t acquired; /* a bit a buffer */
    int64_t last_wait_us;
    uint32_t count;
    struct frisket_buffer buffers[MOST_BUFFERS];
};

static struct frisket_plane read_plane(const cJSON *plane, uint8_t *buffer)
{
    return (struct frisket_plane){
        .data = buffer + reply_number(plane, "offset"),
        .stride = reply_number(plane, "stride"),
        .row_bytes = reply_number(plane, "row_bytes"),
        .rows = reply_number(plane, "rows"),
    };
}

static bool has_text(const cJSON *object, const char *key, const char *text)
{
    const char *value = cJSON_GetStringValue(member(object, key));
    return value && strcmp(value, text) == 0;
}

static void read_picture(const cJSON *grant, uint8_t *buffer, struct frisket_picture *picture)
{
    const char *format = cJSON_GetStringValue(member(grant, "format"));
    const cJSON *planes = member(grant, "planes");
    text_copy(picture->format, sizeof picture->format, format ? format : "");
    picture->width = (uint32_t)reply_number(grant, "width");
    picture->height = (uint32_t)reply_number(grant, "height");
    picture->color_matrix = has_text(grant, "color_matrix", "bt709");
    picture->color_range = has_text(grant, "color_range", "full");
    picture->planes = (uint32_t)MIN(cJSON_GetArraySize(planes), 3);
    for (uint32_t index = 0; index < picture->planes; index++)
        picture->plane[index] = read_plane(cJSON_GetArrayItem(planes, (int)index), buffer);
    picture->mask = read_plane(member(grant, "mask"), buffer);
}

static int adopt_buffers(struct reply *reply, struct frisket_writer **opened)
{
    if (reply->fd_count != 2)
        return failure(FRISKET_SYSTEM,
                       "the buffers' descriptors did not arrive; too many are open");
    struct frisket_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return failure(FRISKET_SYSTEM, "out of memory");
    writer->region = region_map(reply->fds[0], PROT_READ | PROT_WRITE);
    if (!writer->region) {
        free(writer);
        return FRISKET_SYSTEM;
    }
    writer->socket = reply->fds[1];
    reply->fds[1] = -1;
    writer->is_feed = cJSON_HasObjectItem(reply->result, "planes");
    writer->drops_when_full = has_text(reply->result, "when_full", "drop");
    writer->last_wait_us = NEVER;
    writer->count = (uint32_t)MIN(reply_number(reply->result, "buffers"), MOST_BUFFERS);
    for (uint32_t index = 0; index < writer->count; index++) {
        writer->buffers[index].index = index;
        read_picture(reply->result,
                     writer->region->memory.data +
                         index * reply_number(reply->result, "buffer_bytes"),
                     &writer->buffers[index].picture);
    }
    *opened = writer;
    return FRISKET_OK;
}

static int ask_for_buffers(struct frisket *daemon, const char *method, const cJSON *params,
                           struct frisket_writer **writer)
{
    for (int waited_ms = 0;; waited_ms += RETRY_MS) {
        struct reply reply;
        int result = connection_call(daemon, method, params, OPEN_TIMEOUT_MS, &reply);
        if (result == FRISKET_OK)
            result = adopt_buffers(&reply, writer);
        reply_finish(&reply);
        if (!(reply.code == RPC_NOT_READY && waited_ms < NOT_READY_MS) &&
            !(reply.code == RPC_BUSY && waited_ms < BUSY_MS))
            return result;
        if (wait_for_fds(NULL, 0, deadline_after(RETRY_MS)) < 0)
            return interrupted();
    }
}

/* Takes `params`. It has a connection to itself, so that a grant that comes too late is undone. */
static int open_writer(const struct frisket *daemon, const char *method, cJSON *params,
                       struct frisket_writer **writer)
{
    *writer = NULL;
    struct frisket *own = connection_create(connection_path(daemon));
    int result = own ? ask_for_buffers(own, method, params, writer)
                     : failure(FRISKET_SYSTEM, "out of memory");
    frisket_close(own);
    cJSON_Delete(params);
    return result;
}

static cJSON *name_target(const char *camera, const char *key, const char *name)
{
    cJSON *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, "camera", camera);
    if (name)
        cJSON_AddStringToObject(params, key, name);
    return params;
}

int frisket_feed_open(struct frisket *daemon, const char *camera, const char *mask_name,
                      struct frisket_writer **writer)
{
    return open_writer(daemon, "feed.open", name_target(camera, "mask", mask_name), writer);
}

int frisket_mask_open(struct frisket *daemon, const char *camera, const char *name,
                      const struct frisket_mask_options *options, struct frisket_writer **writer)
{
    cJSON *params = name_target(camera, "name", name);
    if (options && options->width > 0)
        cJSON_AddNumberToObject(params, "width", options->width);
    if (options && options->height > 0)
        cJSON_AddNumberToObject(params, "height", options->height);
    if (options && options->is_bytes)
        cJSON_AddStringToObject(params, "format", "bytes");
    return open_writer(daemon, "mask.open", params, writer);
}

void frisket_writer_close(struct frisket_writer *writer)
{
    if (!writer)
        return;
    close_fd(&writer->socket);
    region_release(writer->region);
    free(writer);
}

struct frisket_buffer *frisket_writer_buffer(struct frisket_writer *writer, uint32_t index)
{
    return index < writer->count ? &writer->buffers[index] : NULL;
}

int frisket_writer_fd(const struct frisket_writer *writer)
{
    return writer->socket;
}

struct frisket_memory *frisket_writer_memory(struct frisket_writer *writer)
{
    return &region_keep(writer->region)->memory;
}

static int closed(void)
{
    return failure(
        FRISKET_CLOSED,
        "the daemon has stopped, or the camera or step has changed; open the writer again");
}

int frisket_writer_acquire(struct frisket_writer *writer, int timeout_ms,
                           struct frisket_buffer **buffer)
{
    *buffer = NULL;
    int64_t deadline_us = deadline_after(timeout_ms);
    /* Loans that were sent before the daemon left would take a frame that is then lost. */
    if (poll(&(struct pollfd){.fd = writer->socket}, 1, 0) > 0)
        return closed();
    struct inbox_lend lend;
    ssize_t length = 0;
    while ((length = recv(writer->socket, &lend, sizeof lend, MSG_DONTWAIT)) < 0 &&
           errno == EAGAIN) {
        if (writer->drops_when_full) {
            writer->dropped++;
            return failure(FRISKET_FULL, "no buffer is free, so the frame is dropped");
        }
        int ready = wait_for_frames(&(struct pollfd){writer->socket, POLLIN, 0}, 1, deadline_us,
                                    &writer->last_wait_us);
        if (ready < 0)
            return interrupted();
        if (ready == 0)
            return failure(FRISKET_TIMEOUT, "no buffer came free in time");
    }
    if (length != sizeof lend || lend.buffer >= writer->count)
        return closed();
    struct frisket_buffer *lent = &writer->buffers[lend.buffer];
    *lent = (struct frisket_buffer){.picture = lent->picture, .index = lend.buffer};
    writer->acquired |= (uint64_t)1 << lend.buffer;
    *buffer = lent;
    return FRISKET_OK;
}

int frisket_writer_commit(struct frisket_writer *writer, struct frisket_buffer *buffer)
{
    if (buffer->index >= writer->count || !(writer->acquired >> buffer->index & 1))
        return failure(FRISKET_REFUSED, "the buffer was not acquired, or is already committed");
    struct inbox_commit commit = {
        .buffer = buffer->index,
        .flags = (buffer->has_mask ? COMMIT_HAS_MASK : 0) |
                 (buffer->timestamp_us ? COMMIT_HAS_TIMESTAMP : 0),
        .key = writer->is_feed ? buffer->tag : buffer->sequence,
        .timestamp_us = buffer->timestamp_us,
        .dropped = writer->dropped,
    };
    if (writer->is_feed && buffer->has_mask) {
        /* Here the mask is in the cache. The daemon then needs to fetch only what is outlined. */
        const struct frisket_picture *picture = &buffer->picture;
        struct bitmask mask = bitmask_view(picture->mask.data, picture->width, picture->height);
        struct outline outline;
        outline_trace(&outline, &mask);
        memcpy(commit.outline_rows, outline.rows, sizeof outline.rows);
    }
    writer->acquired &= ~((uint64_t)1 << buffer->index);
    writer->dropped = 0;
    if (send(writer->socket, &commit, sizeof commit, MSG_NOSIGNAL) != sizeof commit)
        return closed();
    return FRISKET_OK;
}
