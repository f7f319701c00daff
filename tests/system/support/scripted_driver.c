/* For LD_PRELOAD: one V4L2 device, for the faults that vivid cannot cause. driver.py is its other
 * half. Opening NAME.camera reads a script from that file, and gives a descriptor of the pipe
 * NAME.camera.frames, down which the test sends each buffer. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base.h"

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum {
    PLANES = 2,
    BUFFERS = 32,
};

struct mode {
    uint32_t fourcc, width, height, fps, stride, bytes[PLANES];
};

struct script {
    uint32_t is_multiplanar;
    uint32_t refused_call, refused_memory, refusal, refusals; /* a memory of 0 stands for both */
    uint32_t mode_count;
    struct mode modes[16];
};

/* The planes' payloads follow it. */
struct message {
    int64_t timestamp_us;
    uint32_t sequence, flags, offset[PLANES], bytes[PLANES];
};

static struct script script;
static const struct mode *mode;
static _Atomic int device_fd = -1;
static int pages_fd = -1;
static uint32_t memory;
static uint32_t refused;
static uint32_t queue[BUFFERS];
static uint32_t queued;
static uint8_t *user_pages[BUFFERS][PLANES];

static uint32_t plane_count(void)
{
    return mode->bytes[1] ? 2 : 1;
}

static size_t plane_offset(uint32_t buffer, uint32_t plane)
{
    size_t first = round_up(mode->bytes[0], (size_t)getpagesize());
    return buffer * (first + round_up(mode->bytes[1], (size_t)getpagesize())) + plane * first;
}

static int identify(struct v4l2_capability *identity)
{
    uint32_t api = script.is_multiplanar ? V4L2_CAP_VIDEO_CAPTURE_MPLANE : V4L2_CAP_VIDEO_CAPTURE;
    *identity = (struct v4l2_capability){"scripted", "scripted", "none",
                                         .capabilities = api | V4L2_CAP_STREAMING};
    return 0;
}

/* The modes of one format lie together in the script. */
static int list_format(struct v4l2_fmtdesc *entry)
{
    for (uint32_t at = 0, seen = 0; at < script.mode_count; at++) {
        entry->pixelformat = script.modes[at].fourcc;
        if ((at == 0 || script.modes[at - 1].fourcc != entry->pixelformat) &&
            seen++ == entry->index)
            return 0;
    }
    return EINVAL;
}

/* A width of 0 stands for any size. */
static const struct mode *find_mode(uint32_t fourcc, uint32_t width, uint32_t height,
                                    uint32_t index)
{
    for (const struct mode *one = script.modes; one < script.modes + script.mode_count; one++)
        if (one->fourcc == fourcc && (!width || (one->width == width && one->height == height)) &&
            index-- == 0)
            return one;
    return NULL;
}

static int list_size(struct v4l2_frmsizeenum *entry)
{
    const struct mode *found = find_mode(entry->pixel_format, 0, 0, entry->index);
    if (!found)
        return EINVAL;
    entry->type = V4L2_FRMSIZE_TYPE_DISCRETE;
    entry->discrete = (struct v4l2_frmsize_discrete){found->width, found->height};
    return 0;
}

static int list_interval(struct v4l2_frmivalenum *entry)
{
    const struct mode *found =
        find_mode(entry->pixel_format, entry->width, entry->height, entry->index);
    if (!found)
        return EINVAL;
    entry->type = V4L2_FRMIVAL_TYPE_DISCRETE;
    entry->discrete = (struct v4l2_fract){1, found->fps};
    return 0;
}

/* Like a real driver, it answers with a mode of its own if it lacks the one asked for. */
static int exchange_format(uint32_t request, struct v4l2_format *format)
{
    const struct v4l2_pix_format *asked = &format->fmt.pix;
    const struct mode *found = find_mode(asked->pixelformat, asked->width, asked->height, 0);
    if (!found || request == VIDIOC_G_FMT)
        found = mode;
    if (request == VIDIOC_S_FMT)
        mode = found;
    if (script.is_multiplanar)
        format->fmt.pix_mp = (struct v4l2_pix_format_mplane){
            found->width,
            found->height,
            found->fourcc,
            V4L2_FIELD_NONE,
            .plane_fmt = {{found->bytes[0], found->stride}, {found->bytes[1], found->stride}},
            .num_planes = found->bytes[1] ? 2 : 1};
    else
        format->fmt.pix = (struct v4l2_pix_format){found->width,    found->height, found->fourcc,
                                                   V4L2_FIELD_NONE, found->stride, found->bytes[0]};
    return 0;
}

static int request_buffers(struct v4l2_requestbuffers *request)
{
    request->count = MIN(request->count, BUFFERS);
    queued = 0;
    return ftruncate(pages_fd, (off_t)plane_offset(request->count, 0)) < 0 ? errno : 0;
}

static void describe_buffer(struct v4l2_buffer *buffer, const struct message *message)
{
    if (!script.is_multiplanar) {
        buffer->length = mode->bytes[0];
        buffer->bytesused = message->bytes[0];
        buffer->m.offset = (uint32_t)plane_offset(buffer->index, 0);
        return;
    }
    for (uint32_t plane = 0; plane < plane_count(); plane++)
        buffer->m.planes[plane] =
            (struct v4l2_plane){message->offset[plane] + message->bytes[plane],
                                mode->bytes[plane],
                                {(uint32_t)plane_offset(buffer->index, plane)},
                                message->offset[plane]};
}

static int queue_buffer(const struct v4l2_buffer *buffer)
{
    for (uint32_t at = 0; at < queued; at++)
        if (queue[at] == buffer->index)
            return EINVAL;
    for (uint32_t plane = 0; memory == V4L2_MEMORY_USERPTR && plane < plane_count(); plane++) {
        struct v4l2_plane given = {.length = buffer->length, .m.userptr = buffer->m.userptr};
        if (script.is_multiplanar)
            given = buffer->m.planes[plane];
        if (given.length < mode->bytes[plane])
            return EINVAL;
        memcpy(&user_pages[buffer->index][plane], &given.m.userptr, sizeof(uint8_t *));
    }
    queue[queued++] = buffer->index;
    return 0;
}

static void receive(void *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        poll(&(struct pollfd){device_fd, POLLIN, 0}, 1, -1);
        ssize_t count = read(device_fd, (uint8_t *)to + done, size - done);
        done += (size_t)MAX(count, 0);
    }
}

static int dequeue_buffer(struct v4l2_buffer *buffer, int refusal)
{
    static uint8_t payload[1 << 20];
    if (queued == 0 || poll(&(struct pollfd){device_fd, POLLIN, 0}, 1, 0) < 1)
        return EAGAIN;
    struct message message;
    receive(&message, sizeof message);
    for (uint32_t plane = 0; plane < plane_count(); plane++) {
        receive(payload, message.bytes[plane]);
        off_t start = (off_t)plane_offset(queue[0], plane) + message.offset[plane];
        if (memory == V4L2_MEMORY_USERPTR)
            memcpy(user_pages[queue[0]][plane] + message.offset[plane], payload,
                   message.bytes[plane]);
        else if (pwrite(pages_fd, payload, message.bytes[plane], start) < 0)
            return errno;
    }
    if (refusal)
        return refusal;
    buffer->index = queue[0];
    memmove(queue, queue + 1, --queued * sizeof *queue);
    buffer->sequence = message.sequence;
    buffer->flags = message.flags;
    buffer->timestamp =
        (struct timeval){message.timestamp_us / 1000000, message.timestamp_us % 1000000};
    describe_buffer(buffer, &message);
    return 0;
}

static int scripted_refusal(uint32_t request, const void *argument)
{
    if (request == VIDIOC_REQBUFS) {
        const struct v4l2_requestbuffers *buffers = argument;
        memory = buffers->memory;
        if (buffers->count == 0)
            return 0;
    }
    if (_IOC_NR(request) != script.refused_call || refused == script.refusals ||
        (script.refused_memory && script.refused_memory != memory))
        return 0;
    refused++;
    return (int)script.refusal;
}

/* Returns an errno value, or 0. */
static int serve(uint32_t request, void *argument)
{
    int refusal = scripted_refusal(request, argument);
    if (request == VIDIOC_DQBUF)
        return dequeue_buffer(argument, refusal);
    if (refusal)
        return refusal;
    switch (request) {
    case VIDIOC_QUERYCAP:
        return identify(argument);
    case VIDIOC_ENUM_FMT:
        return list_format(argument);
    case VIDIOC_ENUM_FRAMESIZES:
        return list_size(argument);
    case VIDIOC_ENUM_FRAMEINTERVALS:
        return list_interval(argument);
    case VIDIOC_G_FMT:
    case VIDIOC_TRY_FMT:
    case VIDIOC_S_FMT:
        return exchange_format(request, argument);
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe =
            (struct v4l2_fract){1, mode->fps};
        return 0;
    case VIDIOC_REQBUFS:
        return request_buffers(argument);
    case VIDIOC_QUERYBUF:
        describe_buffer(argument, &(struct message){0});
        return 0;
    case VIDIOC_QBUF:
        return queue_buffer(argument);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return 0;
    default:
        return ENOTTY;
    }
}

static int open_device(const char *path, int flags)
{
    int fd = NEXT(open)(path, O_RDONLY);
    if (fd < 0)
        return -1;
    ssize_t size = read(fd, &script, sizeof script);
    close(fd);
    mode = script.modes;
    if (pages_fd < 0)
        pages_fd = memfd_create("scripted", MFD_CLOEXEC);
    char pipe[PATH_MAX];
    snprintf(pipe, sizeof pipe, "%s.frames", path);
    device_fd = size > 0 ? NEXT(open)(pipe, flags) : -1;
    return device_fd;
}

static bool is_device(long fd)
{
    return (int)fd >= 0 && (int)fd == device_fd;
}

#pragma GCC visibility push(default)

int open(const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    mode_t access = va_arg(rest, mode_t);
    va_end(rest);
    const char *suffix = strrchr(file, '.');
    if (suffix && strcmp(suffix, ".camera") == 0)
        return open_device(file, oflag);
    return NEXT(open)(file, oflag, access);
}

int close(int fd)
{
    if (is_device(fd))
        device_fd = -1;
    return NEXT(close)(fd);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!is_device(fd))
        return NEXT(ioctl)(fd, request, argument);
    errno = serve((uint32_t)request, argument);
    return errno ? -1 : 0;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return NEXT(mmap)(addr, len, prot, flags, is_device(fd) ? pages_fd : fd, offset);
}

/* libv4l2 makes its calls this way. */
long syscall(long sysno, ...)
{
    long word[6];
    va_list rest;
    va_start(rest, sysno);
    for (size_t index = 0; index < COUNT_OF(word); index++)
        word[index] = va_arg(rest, long);
    va_end(rest);
    if (sysno == SYS_ioctl && is_device(word[0]))
        return ioctl((int)word[0], (unsigned long)word[1], word[2]);
    if (sysno == SYS_close)
        return close((int)word[0]);
    if (sysno == SYS_mmap && is_device(word[4]))
        word[4] = pages_fd;
    return NEXT(syscall)(sysno, word[0], word[1], word[2], word[3], word[4], word[5]);
}

#pragma GCC visibility pop
