/* V4L2 cameras. */
#include <stdio.h>
#include <string.h>

#include "capture/v4l2/buffers.h"
#include "core/clock.h"

enum memory_choice {
    MEMORY_AUTO,
    MEMORY_USERPTR,
    MEMORY_MMAP
};

static const char *const memory_names[] = {"auto", "userptr", "mmap", NULL};

struct device_params {
    const char *path;
    int memory;
    int timeout_ms;
};

static const struct param params[] = {
    {"device", PARAM_PATH, offsetof(struct device_params, path),
     "The node; names under /dev/v4l/by-id stay the same across reboots", .required = true},
    {"memory", PARAM_CHOICE, offsetof(struct device_params, memory),
     "Whose buffers the driver fills: ours (userptr), its own (mmap), or the best that works",
     .choices = memory_names},
    {"timeout_ms", PARAM_INTEGER, offsetof(struct device_params, timeout_ms),
     "A longer silence is a fault; 0 for triggered cameras", 0, 3600000, .preset = 1000},
    {NULL},
};

struct device_camera {
    struct source source;
    struct device_buffers buffers;
    bool has_sequence;
    uint32_t next_sequence;
    struct error requeue_error; /* its code is 0 until a release fails */
};

static bool probe(const struct source_setup *setup, struct image_layout *layout,
                  struct error *error)
{
    const struct source_request *request = setup->request;
    if (request->format && format_fourcc(request->format) == 0)
        return fail_at(error, "format", "V4L2 has no %s; it is for file, pattern and push cameras",
                       request->format->name);
    if (source_request_is_complete(request))
        *layout = image_layout_strided(source_shape(request, (struct image_shape){0}), 0);
    return true;
}

static bool start_best_path(struct device_camera *camera, const struct device_mode *mode,
                            const struct source_setup *setup, struct error *error)
{
    struct source *source = &camera->source;
    enum memory_choice choice = ((const struct device_params *)setup->params)->memory;
    for (const struct capture_path *path = capture_paths; path->name; path++) {
        bool is_userptr = path->memory == V4L2_MEMORY_USERPTR;
        if (!is_userptr && choice == MEMORY_USERPTR)
            break;
        if (is_userptr && choice == MEMORY_MMAP) {
            error_set(error, EINVAL, "\"memory\" is \"mmap\"");
        } else if (buffers_start(&camera->buffers, source->fd, path, mode, setup, error)) {
            source->memory_path = path->name;
            source->copied_bytes = path->copies ? mode->layout.size : 0;
            return true;
        }
        size_t used = strlen(source->memory_reason);
        snprintf(source->memory_reason + used, sizeof source->memory_reason - used, "%s%s: %s",
                 used > 0 ? "; " : "", path->name, error->message);
        if (error->code == EBUSY || error->code == ENODEV)
            return false;
    }
    return fail(error, EIO, "no way to capture works: %s", source->memory_reason);
}

static bool open_device(struct source *source, const struct source_setup *setup,
                        struct error *error)
{
    struct device_camera *camera = (struct device_camera *)source;
    const struct device_params *own = setup->params;
    struct device_mode mode;
    source->fd = device_open(own->path, error);
    if (source->fd < 0 || !device_set_mode(source->fd, setup->request, &mode, error) ||
        !start_best_path(camera, &mode, setup, error))
        return false;
    source->layout = mode.layout;
    source->timeout_ms = own->timeout_ms;
    if (mode.fps > 0)
        source->fps = mode.fps;
    /* The driver keeps two: one to fill, and the next. */
    source->capacity = MAX(camera->buffers.count - 2, 1);
    return true;
}

static void close_device(struct source *source)
{
    buffers_stop(&((struct device_camera *)source)->buffers);
    device_close(&source->fd);
}

static void release(struct source *source, const struct frame *frame)
{
    struct device_camera *camera = (struct device_camera *)source;
    buffers_queue(&camera->buffers, frame->buffer, &camera->requeue_error);
}

static void count_gap(struct device_camera *camera, uint32_t sequence)
{
    /* Unsigned, so that the counter may wrap. A step back is a restart, and no loss. */
    uint32_t gap = sequence - camera->next_sequence;
    if (camera->has_sequence && gap <= INT32_MAX)
        camera->source.dropped[DROP_DRIVER] += gap;
    camera->has_sequence = true;
    camera->next_sequence = sequence + 1;
}

static enum source_result acquire(struct source *source, struct frame *frame, struct error *error)
{
    struct device_camera *camera = (struct device_camera *)source;
    struct v4l2_buffer buffer = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE,
                                 .memory = camera->buffers.path->memory};
    if (camera->requeue_error.code != 0) {
        *error = camera->requeue_error;
        return SOURCE_BROKEN;
    }
    if (!device_call(source->fd, VIDIOC_DQBUF, &buffer, "give a frame", error))
        return error->code == EAGAIN ? SOURCE_NOT_YET : SOURCE_BROKEN;
    if (buffer.index >= camera->buffers.count) {
        error_set(error, EIO, "the driver gave buffer %u, which does not exist", buffer.index);
        return SOURCE_BROKEN;
    }
    count_gap(camera, buffer.sequence);
    frame->buffer = buffer.index;

    /* Some drivers leave out the last row's padding. */
    const struct plane_layout *last =
        &source->layout.plane[source->layout.shape.format->planes - 1];
    bool is_short = buffer.bytesused < source->layout.size - (last->stride - last->row_bytes);
    if (buffer.flags & V4L2_BUF_FLAG_ERROR || is_short) {
        source->dropped[buffer.flags & V4L2_BUF_FLAG_ERROR ? DROP_BROKEN : DROP_SHORT]++;
        release(source, frame);
        return SOURCE_NOT_YET;
    }
    bool is_monotonic =
        (buffer.flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) == V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    frame->memory = buffers_lend(&camera->buffers, buffer.index, source->layout.size);
    frame->driver_sequence = buffer.sequence;
    frame->timestamp_us = (int64_t)buffer.timestamp.tv_sec * 1000000 + buffer.timestamp.tv_usec;
    frame->clock = is_monotonic ? CLOCK_OF_HOST : CLOCK_OF_SOURCE;
    return SOURCE_FRAME;
}

const struct source_class v4l2_source = {
    {"device", "A V4L2 camera. What is not asked for stays as the driver has it.", params,
     sizeof(struct device_params)},
    .probe = probe,
    .size = sizeof(struct device_camera),
    .open = open_device,
    .close = close_device,
    .acquire = acquire,
    .release = release,
};
