/* Frames with no header. The kernel reads each straight into its buffer. */
#include "capture/clip/clip.h"

static bool describe(struct clip *clip, const struct clip_request *request, struct error *error)
{
    if (!source_request_is_complete(request->mode))
        return fail(error, EINVAL,
                    "the file is not Y4M, .npy, PNG or MJPEG, and raw frames need width, height "
                    "and format; FFmpeg converts other video: ffmpeg -i IN OUT.y4m");
    struct image_shape shape = source_shape(request->mode, (struct image_shape){0});
    clip->layout = image_layout_strided(shape, request->stride);
    if (request->stride > 0 && request->stride < clip->layout.plane[0].row_bytes)
        return fail_at(error, "stride", "is %u, but a row of %u %s pixels takes %u bytes",
                       request->stride, shape.width, shape.format->name,
                       clip->layout.plane[0].row_bytes);
    if (clip->file_bytes == 0 || clip->file_bytes % clip->layout.size != 0)
        return fail(error, EINVAL,
                    "the file has %zu bytes, which is not a whole number of %ux%u %s frames of %zu "
                    "bytes; check width, height, format and stride",
                    clip->file_bytes, shape.width, shape.height, shape.format->name,
                    clip->layout.size);
    clip->frames = clip->file_bytes / clip->layout.size;
    return true;
}

static enum stream_result read_frame(struct clip *clip, uint8_t *pixels, struct error *error)
{
    /* The file has the layout's padding too. */
    struct image_layout padded = clip->layout;
    for (unsigned plane = 0; plane < MAX_PLANES; plane++)
        padded.plane[plane].row_bytes = padded.plane[plane].stride;
    return raw_read_frame(clip->file, &padded, pixels, error);
}

const struct container raw_container = {"raw", "", describe, read_frame};
