#include "capture/v4l2/device.h"

#include <fcntl.h>
#include <libv4l2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/jpeg.h"

/* Unless it converts, libv4l2 is passed by: it hides multi-planar devices and their data offsets,
 * and serves 16 devices at most. */
bool device_ask(const struct device *device, unsigned long request, void *argument)
{
    return TEMP_FAILURE_RETRY(
               (device->converts ? v4l2_ioctl : ioctl)(device->fd, request, argument)) >= 0;
}

static void append_cure(struct error *error)
{
    if (error->code == EBUSY)
        error_append(error, "; another program is using the camera, and fuser -v shows which");
    else if (error->code == EACCES || error->code == EPERM)
        error_append(error, "; add the daemon's user to the group video");
    else if (error->code == ENOENT || error->code == ENODEV || error->code == ENXIO)
        error_append(error, "; plug the camera in, or find its name with frisketctl cameras");
}

bool device_call(const struct device *device, unsigned long request, void *argument,
                 const char *action, struct error *error)
{
    if (device_ask(device, request, argument))
        return true;
    error_set_errno(error, "the driver refused to %s", action);
    append_cure(error);
    return false;
}

const struct format *device_format(uint32_t fourcc)
{
    switch (fourcc) {
    case V4L2_PIX_FMT_MJPEG:
    case V4L2_PIX_FMT_JPEG:
        return &mjpeg_format;
    case V4L2_PIX_FMT_NV12M:
        return format_from_fourcc(V4L2_PIX_FMT_NV12);
    case V4L2_PIX_FMT_YUV420M:
        return format_from_fourcc(V4L2_PIX_FMT_YUV420);
    default:
        return format_from_fourcc(fourcc);
    }
}

static bool identify(struct device *device, const char *path, struct error *error)
{
    struct v4l2_capability *identity = &device->identity;
    if (!device_ask(device, VIDIOC_QUERYCAP, identity))
        return fail_errno(error, "%s is not a V4L2 device", path);
    uint32_t offered = identity->capabilities & V4L2_CAP_DEVICE_CAPS ? identity->device_caps
                                                                     : identity->capabilities;
    if (!(offered & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) ||
        !(offered & V4L2_CAP_STREAMING))
        return fail(error, ENOTSUP,
                    "%s does not capture video; frisketctl cameras lists the nodes that do", path);
    device->type = offered & V4L2_CAP_VIDEO_CAPTURE ? V4L2_BUF_TYPE_VIDEO_CAPTURE
                                                    : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
    return true;
}

static bool lists_only_unknown_formats(const struct device *device)
{
    struct v4l2_fmtdesc entry = {.type = device->type};
    for (; device_ask(device, VIDIOC_ENUM_FMT, &entry); entry.index++)
        if (device_format(entry.pixelformat))
            return false;
    return entry.index > 0;
}

bool device_open(struct device *device, const char *path, struct error *error)
{
    *device = (struct device){.fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)};
    if (device->fd < 0) {
        error_set_errno(error, "cannot open %s", path);
        append_cure(error);
        return false;
    }
    if (!identify(device, path, error)) {
        device_close(device);
        return false;
    }
    device->converts = lists_only_unknown_formats(device) && v4l2_fd_open(device->fd, 0) >= 0;
    if (device->converts)
        device->type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    return true;
}

void device_close(struct device *device)
{
    if (device->fd >= 0)
        (device->converts ? v4l2_close : close)(device->fd);
    device->fd = -1;
}
