#include "capture/push.h"

#include <string.h>
#include <sys/epoll.h>

#include "core/bitmask.h"
#include "core/clock.h"
#include "core/text.h"

enum when_full {
    FULL_WAIT,
    FULL_DROP
};

static const char *const when_full_names[] = {"wait", "drop", NULL};

struct push_params {
    bool push;
    int when_full;
};

static const struct param params[] = {
    {"push", PARAM_BOOL, offsetof(struct push_params, push), "Must be true", .required = true},
    {"when_full", PARAM_CHOICE, offsetof(struct push_params, when_full),
     "What the writer does when no buffer is free", .choices = when_full_names},
    {NULL},
};

struct push_camera {
    struct source source;
    struct shared_memory memory;
    struct inbox inbox;
    size_t mask_offset;
    size_t buffer_bytes;
    uint64_t frames;
    pthread_mutex_t name_lock; /* so that a commit never gets another writer's name */
    char mask_name[NAME_SIZE];
};

static bool check(const void *own, struct error *error)
{
    return ((const struct push_params *)own)->push ||
           fail_at(error, "push", "can only be true; for another source, replace the key");
}

static bool probe(const struct source_setup *setup, struct image_layout *layout,
                  struct error *error)
{
    if (!source_request_is_complete(setup->request))
        return fail(error, EINVAL, "a push camera needs width, height and format");
    /* Packed rows are what vendor SDKs and array libraries write. */
    *layout = image_layout_strided(source_shape(setup->request, (struct image_shape){0}), 0);
    return true;
}

size_t push_mask_bytes(const struct image_layout *layout)
{
    return round_to_pages(bitmask_bytes(layout->shape.width, layout->shape.height));
}

static bool open_push(struct source *source, const struct source_setup *setup, struct error *error)
{
    struct push_camera *camera = (struct push_camera *)source;
    source->fd = epoll_create1(EPOLL_CLOEXEC);
    inbox_init(&camera->inbox, source->fd, source->capacity);
    if (source->fd < 0)
        return fail_errno(error, "cannot create an epoll descriptor");
    if (!probe(setup, &source->layout, error))
        return false;
    pthread_mutex_init(&camera->name_lock, NULL);
    source->memory_path = "shared";
    source->waits = true;
    source->drops_when_full = ((const struct push_params *)setup->params)->when_full == FULL_DROP;
    camera->mask_offset = round_to_pages(source->layout.size);
    camera->buffer_bytes = camera->mask_offset + push_mask_bytes(&source->layout);
    return shared_memory_init(&camera->memory, "frisket-feed",
                              source->capacity * camera->buffer_bytes, SHARED_WRITABLE,
                              setup->allocator, error);
}

static void close_push(struct source *source)
{
    struct push_camera *camera = (struct push_camera *)source;
    inbox_finish(&camera->inbox);
    shared_memory_finish(&camera->memory);
}

static enum source_result acquire(struct source *source, struct frame *frame, struct error *error)
{
    struct push_camera *camera = (struct push_camera *)source;
    struct inbox_commit commit;
    pthread_mutex_lock(&camera->name_lock);
    bool took = inbox_take(&camera->inbox, &commit);
    memcpy(frame->mask_name, camera->mask_name, sizeof frame->mask_name);
    pthread_mutex_unlock(&camera->name_lock);
    if (!took) {
        const char *fault = inbox_status(&camera->inbox).fault;
        if (!fault)
            return SOURCE_NOT_YET;
        error_set(error, ENOTCONN, "the writer %s", fault);
        return SOURCE_IDLE;
    }
    size_t offset = commit.buffer * camera->buffer_bytes;
    const struct mapping *all = &camera->memory.mapping;
    frame->buffer = commit.buffer;
    frame->memory = (struct mapping){all->host + offset, all->device + offset, source->layout.size};
    frame->tag = commit.key;
    frame->driver_sequence = camera->frames + commit.dropped;
    frame->clock = commit.flags & COMMIT_HAS_TIMESTAMP ? CLOCK_OF_SOURCE : CLOCK_OF_HOST;
    frame->timestamp_us = commit.flags & COMMIT_HAS_TIMESTAMP ? commit.timestamp_us : clock_us();
    if (commit.flags & COMMIT_HAS_MASK) {
        frame->mask = (const uint64_t *)(frame->memory.host + camera->mask_offset);
        outline_fill(&frame->mask_outline, source->layout.shape.width, source->layout.shape.height);
        for (size_t row = 0; row < OUTLINE_ROWS; row++)
            frame->mask_outline.rows[row] &= commit.outline_rows[row];
    }
    camera->frames = frame->driver_sequence + 1;
    source->dropped[DROP_FULL] += commit.dropped;
    return SOURCE_FRAME;
}

static void release(struct source *source, const struct frame *frame)
{
    inbox_give_back(&((struct push_camera *)source)->inbox, frame->buffer);
}

bool push_connect(struct source *source, pid_t pid, const char *mask_name, struct feed_grant *grant,
                  struct error *error)
{
    struct push_camera *camera = (struct push_camera *)source;
    pthread_mutex_lock(&camera->name_lock);
    bool connected = inbox_connect(&camera->inbox, pid, camera->memory.fd, &grant->writer, error);
    if (connected)
        text_copy(camera->mask_name, sizeof camera->mask_name, mask_name);
    pthread_mutex_unlock(&camera->name_lock);
    grant->writer.buffer_bytes = camera->buffer_bytes;
    grant->mask_offset = camera->mask_offset;
    grant->drops_when_full = source->drops_when_full;
    return connected;
}

struct writer_status push_status(struct source *source)
{
    return inbox_status(&((struct push_camera *)source)->inbox);
}

const struct source_class push_source = {
    {"push", "Frames that one client writes in place. Needs `width`, `height` and `format`.",
     params, sizeof(struct push_params), .check = check},
    .probe = probe,
    .size = sizeof(struct push_camera),
    .open = open_push,
    .close = close_push,
    .acquire = acquire,
    .release = release,
};
