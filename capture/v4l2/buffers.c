#include "capture/v4l2/buffers.h"

#include <libv4l2.h>
#include <string.h>
#include <sys/mman.h>

/* A buffer as either API has it. The code below deals in `planes` alone. */
struct exchange {
    struct v4l2_buffer buffer;
    struct v4l2_plane planes[MAX_PLANES];
};

static enum v4l2_memory memory_of(const struct device_buffers *buffers)
{
    return buffers->path->pages == PAGES_OF_DRIVER ? V4L2_MEMORY_MMAP : V4L2_MEMORY_USERPTR;
}

static bool call(const struct device_buffers *buffers, unsigned long request,
                 struct exchange *exchange, const char *action, struct error *error)
{
    struct v4l2_buffer *buffer = &exchange->buffer;
    struct v4l2_plane *first = exchange->planes;
    buffer->type = buffers->device->type;
    buffer->memory = memory_of(buffers);
    if (device_is_multiplanar(buffers->device)) {
        buffer->m.planes = first;
        buffer->length = buffers->grant->plane_count;
        return device_call(buffers->device, request, buffer, action, error);
    }
    buffer->m.userptr = first->m.userptr;
    buffer->length = first->length;
    bool good = device_call(buffers->device, request, buffer, action, error);
    *first = (struct v4l2_plane){buffer->bytesused, buffer->length, {buffer->m.offset}};
    return good;
}

/* The driver may grant more than was asked, or fewer. */
static bool request_buffers(struct device_buffers *buffers, unsigned count, struct error *error)
{
    struct v4l2_requestbuffers request = {count, buffers->device->type, memory_of(buffers)};
    if (!device_call(buffers->device, VIDIOC_REQBUFS, &request, "set up the buffers", error))
        return false;
    buffers->count = MIN(request.count, MAX_BUFFERS);
    return true;
}

static bool keep_mapping(struct mapping *mapping, void *pages, size_t size, struct error *error)
{
    if (pages == MAP_FAILED)
        return fail_errno(error, "cannot map a buffer of %zu bytes", size);
    *mapping = (struct mapping){.host = pages, .size = size};
    return true;
}

static bool map_own_pages(struct device_buffers *buffers, uint32_t index, struct error *error)
{
    size_t size = buffers->grant->buffer_bytes;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return keep_mapping(&buffers->mapped[index], pages, size, error);
}

/* The planes go over one range of our own, so that the frame has one address. */
static bool map_driver_pages(struct device_buffers *buffers, uint32_t index, struct error *error)
{
    const int access = PROT_READ | PROT_WRITE;
    const struct grant *grant = buffers->grant;
    int fd = buffers->device->fd;
    struct exchange exchange = {.buffer.index = index};
    if (!call(buffers, VIDIOC_QUERYBUF, &exchange, "describe a buffer", error))
        return false;
    for (unsigned plane = 0; plane < grant->plane_count; plane++)
        if (exchange.planes[plane].length < grant->plane[plane].least)
            return fail(error, EIO, "the driver's buffers have %u bytes, and a frame needs %zu",
                        exchange.planes[plane].length, grant->plane[plane].least);
    if (buffers->device->converts) {
        size_t size = exchange.planes[0].length;
        void *pages =
            v4l2_mmap(NULL, size, access, MAP_SHARED, fd, exchange.planes[0].m.mem_offset);
        return keep_mapping(&buffers->mapped[index], pages, size, error);
    }
    if (!map_own_pages(buffers, index, error))
        return false;
    for (unsigned plane = 0; plane < grant->plane_count; plane++)
        if (mmap(buffers->mapped[index].host + grant->plane[plane].start,
                 MIN(exchange.planes[plane].length, grant->plane[plane].bytes), access,
                 MAP_SHARED | MAP_FIXED, fd, exchange.planes[plane].m.mem_offset) == MAP_FAILED)
            return fail_errno(error, "cannot map the driver's buffer");
    return true;
}

static struct mapping target_of(const struct device_buffers *buffers, uint32_t index)
{
    return buffers->path->pages == PAGES_OF_ENGINE ? buffers->pool.buffer[index]
                                                   : buffers->mapped[index];
}

bool buffers_queue(struct device_buffers *buffers, uint32_t index, struct error *error)
{
    const struct grant *grant = buffers->grant;
    struct exchange exchange = {.buffer.index = index};
    /* The same pages for each index, or the kernel would pin them again for every frame. */
    for (unsigned plane = 0;
         memory_of(buffers) == V4L2_MEMORY_USERPTR && plane < grant->plane_count; plane++) {
        exchange.planes[plane].m.userptr =
            (unsigned long)(target_of(buffers, index).host + grant->plane[plane].start);
        exchange.planes[plane].length = (uint32_t)grant->plane[plane].bytes;
    }
    return call(buffers, VIDIOC_QBUF, &exchange, "queue a buffer", error);
}

static bool map_buffer(struct device_buffers *buffers, uint32_t index, struct error *error)
{
    const struct capture_path *path = buffers->path;
    if (path->pages == PAGES_OF_ENGINE)
        return true;
    return (path->pages == PAGES_OF_OURS ? map_own_pages : map_driver_pages)(buffers, index,
                                                                             error) &&
           (path->step != STEP_NONE || buffers->allocator->attach(&buffers->mapped[index], error));
}

static bool start(struct device_buffers *buffers, unsigned count, struct error *error)
{
    const struct capture_path *path = buffers->path;
    if (!request_buffers(buffers, count, error))
        return false;
    if (buffers->count < 2)
        return fail(error, ENOMEM, "the driver has room for only %u buffers", buffers->count);
    size_t pool_bytes =
        path->step == STEP_NONE ? buffers->grant->buffer_bytes : buffers->frame_bytes;
    if ((path->pages == PAGES_OF_ENGINE || path->step != STEP_NONE) &&
        !pool_init(&buffers->pool, buffers->allocator, buffers->count, pool_bytes, error))
        return false;
    for (uint32_t index = 0; index < buffers->count; index++)
        if (!map_buffer(buffers, index, error) || !buffers_queue(buffers, index, error))
            return false;
    int type = buffers->device->type;
    return device_call(buffers->device, VIDIOC_STREAMON, &type, "start streaming", error);
}

bool buffers_start(struct device_buffers *buffers, const struct capture_path *path, unsigned count,
                   struct error *error)
{
    buffers->path = path;
    if (start(buffers, count, error))
        return true;
    buffers_stop(buffers);
    return false;
}

void buffers_stop(struct device_buffers *buffers)
{
    if (!buffers->path)
        return;
    int type = buffers->device->type;
    device_ask(buffers->device, VIDIOC_STREAMOFF, &type);
    for (struct mapping *pages = buffers->mapped; pages < buffers->mapped + MAX_BUFFERS; pages++) {
        buffers->allocator->detach(pages);
        if (pages->host)
            (buffers->device->converts ? v4l2_munmap : munmap)(pages->host, pages->size);
        *pages = (struct mapping){0};
    }
    /* Only this makes the kernel let go of the pool's pages, so it comes before they are freed. */
    struct error ignored;
    request_buffers(buffers, 0, &ignored);
    pool_finish(&buffers->pool);
    buffers->path = NULL;
}

bool buffers_dequeue(struct device_buffers *buffers, struct filled_buffer *filled,
                     struct error *error)
{
    struct exchange exchange = {0};
    const struct v4l2_buffer *buffer = &exchange.buffer;
    if (!call(buffers, VIDIOC_DQBUF, &exchange, "give a frame", error))
        return false;
    if (buffer->index >= buffers->count)
        return fail(error, EIO, "the driver gave buffer %u, which does not exist", buffer->index);
    uint64_t timestamp_us =
        (uint64_t)buffer->timestamp.tv_sec * 1000000 + (uint64_t)buffer->timestamp.tv_usec;
    *filled = (struct filled_buffer){buffer->index, buffer->flags, buffer->sequence,
                                     (int64_t)timestamp_us};
    for (unsigned index = 0; index < buffers->grant->plane_count; index++) {
        const struct memory_plane *room = &buffers->grant->plane[index];
        size_t used = MIN(exchange.planes[index].bytesused, room->bytes);
        filled->offset[index] = MIN(exchange.planes[index].data_offset, used);
        filled->payload[index] = used - filled->offset[index];
        /* An engine may read the last row's padding, so that must be in the buffer too. */
        if (filled->payload[index] >= room->least &&
            filled->offset[index] + room->span > room->bytes)
            filled->flags |= V4L2_BUF_FLAG_ERROR;
    }
    return true;
}

struct mapping buffers_lend(struct device_buffers *buffers, const struct filled_buffer *filled)
{
    struct mapping target = target_of(buffers, filled->index);
    size_t offset = filled->offset[0];
    if (buffers->path->step == STEP_NONE)
        return (struct mapping){target.host + offset, target.device + offset, target.size - offset};
    memcpy(buffers->pool.buffer[filled->index].host, target.host + offset, buffers->frame_bytes);
    return buffers->pool.buffer[filled->index];
}
