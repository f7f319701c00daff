#include "capture/v4l2/device.h"

#include <fcntl.h>
#include <libv4l2.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool device_call(int fd, unsigned long request, void *argument, const char *action,
                 struct error *error)
{
    if (TEMP_FAILURE_RETRY(v4l2_ioctl(fd, request, argument)) >= 0)
        return true;
    error_set_errno(error, "the driver refused to %s", action);
    if (error->code == EBUSY)
        error_append(error, "; another program is using the camera");
    return false;
}

/* Asks the kernel directly, since libv4l2 disguises multi-planar devices. */
static bool check_capabilities(int fd, const char *path, struct error *error)
{
    struct v4l2_capability device = {0};
    if (ioctl(fd, VIDIOC_QUERYCAP, &device) < 0)
        return fail_errno(error, "%s is not a V4L2 device", path);
    uint32_t offered =
        device.capabilities & V4L2_CAP_DEVICE_CAPS ? device.device_caps : device.capabilities;
    if (offered & V4L2_CAP_VIDEO_CAPTURE && offered & V4L2_CAP_STREAMING)
        return true;
    if (offered & V4L2_CAP_VIDEO_CAPTURE_MPLANE)
        return fail(error, ENOTSUP, "%s has only the multi-planar API, which is not supported",
                    path);
    return fail(error, ENOTSUP, "%s does not stream video; try the camera's first node", path);
}

int device_open(const char *path, struct error *error)
{
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        error_set_errno(error, "cannot open %s", path);
        if (error->code == EACCES)
            error_append(error, "; add the daemon's user to the group video");
        return -1;
    }
    if (!check_capabilities(fd, path, error)) {
        close_fd(&fd);
        return -1;
    }
    /* With conversion on, libv4l2 refuses USERPTR. Past its limit of 16 devices this call fails,
     * and its other calls then go straight to the kernel, which serves as well. */
    v4l2_fd_open(fd, V4L2_DISABLE_CONVERSION);
    return fd;
}

void device_close(int *fd)
{
    if (*fd >= 0)
        v4l2_close(*fd);
    *fd = -1;
}

/* Fills the error with the formats that both sides know, and returns the first. */
static const struct format *list_formats(int fd, struct error *error)
{
    const struct format *first = NULL;
    struct v4l2_fmtdesc entry = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    error_append(error, "; the usable formats that it offers are:");
    for (; v4l2_ioctl(fd, VIDIOC_ENUM_FMT, &entry) == 0; entry.index++) {
        const struct format *format = format_from_fourcc(entry.pixelformat);
        if (format)
            error_append(error, " %s", format->name);
        if (!first)
            first = format;
    }
    if (!first)
        error_append(error, " none");
    return first;
}

static struct image_shape reported_shape(const struct v4l2_pix_format *picture)
{
    uint32_t encoding = picture->ycbcr_enc;
    uint32_t quantization = picture->quantization;
    if (encoding == V4L2_YCBCR_ENC_DEFAULT)
        encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(picture->colorspace);
    if (quantization == V4L2_QUANTIZATION_DEFAULT)
        quantization = V4L2_MAP_QUANTIZATION_DEFAULT(false, picture->colorspace, encoding);
    bool is_709 = encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709;
    return (struct image_shape){
        .format = format_from_fourcc(picture->pixelformat),
        .width = picture->width,
        .height = picture->height,
        .matrix = is_709 ? MATRIX_BT709 : MATRIX_BT601,
        .range = quantization == V4L2_QUANTIZATION_FULL_RANGE ? RANGE_FULL : RANGE_LIMITED,
    };
}

/* Comes after the format, which resets the rate on UVC cameras. */
static double set_rate(int fd, double fps)
{
    struct v4l2_streamparm stream = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    struct v4l2_fract *interval = &stream.parm.capture.timeperframe;
    if (fps > 0) {
        *interval = (struct v4l2_fract){1000, (uint32_t)lround(fps * 1000)};
        v4l2_ioctl(fd, VIDIOC_S_PARM, &stream);
    }
    if (v4l2_ioctl(fd, VIDIOC_G_PARM, &stream) < 0 || interval->numerator == 0)
        return 0;
    return (double)interval->denominator / interval->numerator;
}

bool device_set_mode(int fd, const struct source_request *request, struct device_mode *mode,
                     struct error *error)
{
    struct v4l2_format exchange = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    struct v4l2_pix_format *picture = &exchange.fmt.pix;
    if (!device_call(fd, VIDIOC_G_FMT, &exchange, "report its format", error))
        return false;
    struct image_shape wanted = source_shape(request, reported_shape(picture));
    if (!wanted.format) {
        error_set(error, ENOTSUP, "the camera has no format that can be used");
        wanted.format = list_formats(fd, error);
        if (!wanted.format)
            return false;
    }
    *picture = (struct v4l2_pix_format){
        .width = wanted.width,
        .height = wanted.height,
        .pixelformat = format_fourcc(wanted.format),
        .field = V4L2_FIELD_NONE,
        .priv = V4L2_PIX_FMT_PRIV_MAGIC,
    };
    if (!device_call(fd, VIDIOC_S_FMT, &exchange, "set the format", error))
        return false;

    /* Drivers answer with the nearest that they have, and call it success. */
    struct image_shape granted = reported_shape(picture);
    struct image_shape shape = source_shape(request, granted);
    if (granted.format != wanted.format || granted.width != shape.width ||
        granted.height != shape.height || MAX(shape.width, shape.height) > IMAGE_MAX_SIDE ||
        MIN(shape.width, shape.height) == 0) {
        error_set(error, ENOTSUP, "the camera has no %ux%u %s; its nearest mode is %ux%u %.4s",
                  wanted.width, wanted.height, wanted.format->name, granted.width, granted.height,
                  (const char *)&picture->pixelformat);
        list_formats(fd, error);
        return false;
    }
    mode->layout = image_layout_strided(shape, picture->bytesperline);
    mode->buffer_bytes = MAX(picture->sizeimage, mode->layout.size);
    mode->fps = set_rate(fd, request->fps);
    return true;
}
