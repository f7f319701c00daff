#include "capture/v4l2/grant.h"

#include <math.h>

#include "capture/jpeg.h"

/* Unless a rate is asked for: faster ones only shorten the exposure. */
#define HIGHEST_USUAL_FPS 60.0

/* Both APIs answer in the multi-planar struct. */
static bool set_format(const struct device *device, const struct mode *mode,
                       struct v4l2_pix_format_mplane *answer, struct error *error)
{
    struct v4l2_format exchange = {.type = device->type};
    const struct v4l2_pix_format *single = &exchange.fmt.pix;
    if (device_is_multiplanar(device))
        exchange.fmt.pix_mp = (struct v4l2_pix_format_mplane){mode->width, mode->height,
                                                              mode->fourcc, V4L2_FIELD_NONE};
    else
        exchange.fmt.pix =
            (struct v4l2_pix_format){mode->width, mode->height, mode->fourcc, V4L2_FIELD_NONE,
                                     .priv = V4L2_PIX_FMT_PRIV_MAGIC};
    if (!device_call(device, VIDIOC_S_FMT, &exchange, "set the format", error))
        return false;
    if (device_is_multiplanar(device))
        *answer = exchange.fmt.pix_mp;
    else
        *answer = (struct v4l2_pix_format_mplane){
            .width = single->width,
            .height = single->height,
            .pixelformat = single->pixelformat,
            .colorspace = single->colorspace,
            .plane_fmt = {{single->sizeimage, single->bytesperline}},
            .num_planes = 1,
            .ycbcr_enc = (uint8_t)single->ycbcr_enc,
            .quantization = (uint8_t)single->quantization,
        };
    return true;
}

static struct image_shape reported_shape(const struct v4l2_pix_format_mplane *picture)
{
    uint32_t encoding = picture->ycbcr_enc;
    uint32_t quantization = picture->quantization;
    if (encoding == V4L2_YCBCR_ENC_DEFAULT)
        encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(picture->colorspace);
    if (quantization == V4L2_QUANTIZATION_DEFAULT)
        quantization = V4L2_MAP_QUANTIZATION_DEFAULT(false, picture->colorspace, encoding);
    bool is_709 = encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709;
    return (struct image_shape){
        .format = device_format(picture->pixelformat),
        .width = picture->width,
        .height = picture->height,
        .matrix = is_709 ? MATRIX_BT709 : MATRIX_BT601,
        .range = quantization == V4L2_QUANTIZATION_FULL_RANGE ? RANGE_FULL : RANGE_LIMITED,
    };
}

/* Comes after the format, which resets the rate on UVC cameras. */
static double set_rate(const struct device *device, double fps)
{
    struct v4l2_streamparm stream = {.type = device->type};
    struct v4l2_fract *interval = &stream.parm.capture.timeperframe;
    if (fps > 0) {
        *interval = (struct v4l2_fract){1000, (uint32_t)lround(fps * 1000)};
        device_ask(device, VIDIOC_S_PARM, &stream);
    }
    if (!device_ask(device, VIDIOC_G_PARM, &stream) || interval->numerator == 0)
        return 0;
    return (double)interval->denominator / interval->numerator;
}

static void add_memory_plane(struct grant *grant, size_t size, size_t span, size_t least)
{
    struct memory_plane *plane = &grant->plane[grant->plane_count++];
    *plane =
        (struct memory_plane){grant->buffer_bytes, round_to_pages(MAX(size, span)), span, least};
    grant->buffer_bytes += plane->bytes;
}

static void lay_out(struct grant *grant, struct image_shape shape,
                    const struct v4l2_pix_format_mplane *picture, const ptrdiff_t *plane_shift)
{
    struct image_layout *layout = &grant->layout;
    *layout = image_layout_strided(shape, picture->plane_fmt[0].bytesperline);
    bool is_split = picture->num_planes > 1;
    for (unsigned index = 0; index < picture->num_planes; index++) {
        struct plane_layout *last = &layout->plane[is_split ? index : shape.format->planes - 1u];
        size_t span = layout->size;
        if (is_split) {
            last->offset = grant->buffer_bytes + (size_t)plane_shift[index];
            last->stride = MAX(picture->plane_fmt[index].bytesperline, last->row_bytes);
            span = (size_t)last->stride * last->rows;
            layout->size = last->offset + span;
        }
        /* Some drivers leave out the last row's padding. */
        add_memory_plane(grant, picture->plane_fmt[index].sizeimage, span,
                         span - (last->stride - last->row_bytes));
    }
}

static bool is_as_asked(const struct image_shape *granted, const struct image_shape *asked,
                        unsigned planes)
{
    return granted->format && granted->format == asked->format && granted->width == asked->width &&
           granted->height == asked->height && MIN(asked->width, asked->height) > 0 &&
           MAX(asked->width, asked->height) <= IMAGE_MAX_SIDE &&
           (planes == 1 || (planes > 1 && planes == granted->format->planes));
}

/* Drivers' lists can be incomplete, so a mode that is not listed is still asked for. */
static struct mode choose(const struct mode_list *modes, const struct source_request *request)
{
    const struct mode *listed = modes_pick(modes, request);
    if (listed)
        return *listed;
    const struct mode *nearest = &modes->at[0];
    struct image_shape shape = source_shape(
        request, (struct image_shape){nearest->format, nearest->width, nearest->height});
    return (struct mode){shape.format, format_fourcc(shape.format), shape.width, shape.height};
}

bool grant_obtain(struct grant *grant, const struct device *device, const struct mode_list *modes,
                  const struct source_request *request, const ptrdiff_t *plane_shift,
                  struct error *error)
{
    struct mode wanted = choose(modes, request);
    struct v4l2_pix_format_mplane picture;
    if (!set_format(device, &wanted, &picture, error))
        return false;

    /* Drivers answer with the nearest that they have, and call it success. */
    struct image_shape granted = reported_shape(&picture);
    struct image_shape shape = source_shape(request, granted);
    if (!is_as_asked(&granted, &shape, picture.num_planes)) {
        error_set(error, ENOTSUP, "the camera has no %ux%u %s; its nearest modes are ",
                  wanted.width, wanted.height, wanted.format->name);
        modes_append(modes, NULL, error);
        return false;
    }
    *grant = (struct grant){.mode = {shape.format, picture.pixelformat, shape.width, shape.height}};
    grant->mode.fps =
        set_rate(device, request->fps > 0 ? request->fps : MIN(wanted.fps, HIGHEST_USUAL_FPS));
    if (shape.format == &mjpeg_format)
        add_memory_plane(grant, picture.plane_fmt[0].sizeimage, 1, 1);
    else
        lay_out(grant, shape, &picture, plane_shift);
    return true;
}
