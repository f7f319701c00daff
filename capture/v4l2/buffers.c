#include "capture/v4l2/buffers.h"

#include <libv4l2.h>
#include <string.h>
#include <sys/mman.h>

const struct capture_path capture_paths[] = {
    {"userptr", V4L2_MEMORY_USERPTR, false},
    {"mmap", V4L2_MEMORY_MMAP, false},
    {"mmap-copy", V4L2_MEMORY_MMAP, true},
    {NULL},
};

static struct v4l2_buffer describe(const struct device_buffers *buffers, uint32_t index)
{
    return (struct v4l2_buffer){
        .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = buffers->path->memory, .index = index};
}

/* The driver may grant more than was asked, or fewer. */
static bool request_buffers(struct device_buffers *buffers, unsigned count, struct error *error)
{
    struct v4l2_requestbuffers request = {
        .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = buffers->path->memory, .count = count};
    if (!device_call(buffers->fd, VIDIOC_REQBUFS, &request, "set up the buffers", error))
        return false;
    buffers->count = MIN(request.count, MAX_BUFFERS);
    return true;
}

static bool map_buffer(struct device_buffers *buffers, uint32_t index, size_t size,
                       struct error *error)
{
    struct v4l2_buffer buffer = describe(buffers, index);
    if (!device_call(buffers->fd, VIDIOC_QUERYBUF, &buffer, "describe a buffer", error))
        return false;
    if (buffer.length < size)
        return fail(error, EIO, "the driver's buffers have %u bytes, and a frame needs %zu",
                    buffer.length, size);
    void *pages = v4l2_mmap(NULL, buffer.length, PROT_READ | PROT_WRITE, MAP_SHARED, buffers->fd,
                            buffer.m.offset);
    if (pages == MAP_FAILED)
        return fail_errno(error, "cannot map the driver's buffer");
    buffers->mapped[index] = (struct mapping){.host = pages, .size = round_to_pages(buffer.length)};
    return buffers->path->copies || buffers->allocator->attach(&buffers->mapped[index], error);
}

bool buffers_queue(struct device_buffers *buffers, uint32_t index, struct error *error)
{
    struct v4l2_buffer buffer = describe(buffers, index);
    if (buffer.memory == V4L2_MEMORY_USERPTR) {
        /* The same pages for each index, or the kernel would pin them again for every frame. */
        buffer.m.userptr = (unsigned long)buffers->pool.buffer[index].host;
        buffer.length = (uint32_t)buffers->pool.buffer[index].size;
    }
    return device_call(buffers->fd, VIDIOC_QBUF, &buffer, "queue a buffer", error);
}

static bool start(struct device_buffers *buffers, const struct device_mode *mode, unsigned count,
                  struct error *error)
{
    bool is_mapped = buffers->path->memory == V4L2_MEMORY_MMAP;
    if (!request_buffers(buffers, count, error))
        return false;
    if (buffers->count < 2)
        return fail(error, ENOMEM, "the driver has room for only %u buffers", buffers->count);
    if ((!is_mapped || buffers->path->copies) &&
        !pool_init(&buffers->pool, buffers->allocator, buffers->count, mode->buffer_bytes, error))
        return false;
    for (uint32_t index = 0; index < buffers->count; index++)
        if ((is_mapped && !map_buffer(buffers, index, mode->layout.size, error)) ||
            !buffers_queue(buffers, index, error))
            return false;
    int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    return device_call(buffers->fd, VIDIOC_STREAMON, &type, "start streaming", error);
}

bool buffers_start(struct device_buffers *buffers, int fd, const struct capture_path *path,
                   const struct device_mode *mode, const struct source_setup *setup,
                   struct error *error)
{
    *buffers = (struct device_buffers){.path = path, .allocator = setup->allocator, .fd = fd};
    if (start(buffers, mode, (unsigned)setup->request->buffers, error))
        return true;
    buffers_stop(buffers);
    return false;
}

void buffers_stop(struct device_buffers *buffers)
{
    if (!buffers->path)
        return;
    int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    v4l2_ioctl(buffers->fd, VIDIOC_STREAMOFF, &type);
    for (uint32_t index = 0; index < buffers->count; index++) {
        buffers->allocator->detach(&buffers->mapped[index]);
        if (buffers->mapped[index].host)
            v4l2_munmap(buffers->mapped[index].host, buffers->mapped[index].size);
    }
    /* Only this makes the kernel let go of our pages, so it comes before they are freed. */
    struct error ignored;
    request_buffers(buffers, 0, &ignored);
    pool_finish(&buffers->pool);
    buffers->path = NULL;
}

struct mapping buffers_lend(struct device_buffers *buffers, uint32_t index, size_t size)
{
    if (buffers->path->copies)
        memcpy(buffers->pool.buffer[index].host, buffers->mapped[index].host, size);
    return buffers->pool.count > 0 ? buffers->pool.buffer[index] : buffers->mapped[index];
}
