/* An open V4L2 capture node. One thread a device. */
#pragma once

#include <linux/videodev2.h>

#include "capture/source.h"

struct device {
    int fd; /* non-blocking; -1 when closed */
    enum v4l2_buf_type type;
    bool converts; /* it has no format that we know, so every call goes through libv4l2 */
    struct v4l2_capability identity;
};

/* Changes nothing in the device. ENOTSUP means that the node is not for capturing video.
 * After a failure the device is closed. */
bool device_open(struct device *device, const char *path, struct error *error);
void device_close(struct device *device);

/* An ioctl. A failure leaves errno set. */
bool device_ask(const struct device *device, unsigned long request, void *argument);

/* The same, with an error that names `action`, which completes "the driver refused to". */
bool device_call(const struct device *device, unsigned long request, void *argument,
                 const char *action, struct error *error);

/* What frames with this V4L2 code are: a row of the formats, &mjpeg_format, or NULL. */
const struct format *device_format(uint32_t fourcc);

static inline bool device_is_multiplanar(const struct device *device)
{
    return device->type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}
