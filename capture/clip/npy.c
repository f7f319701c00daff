#include "capture/clip/clip.h"

static bool describe(struct clip *clip, const struct clip_request *request, struct error *error)
{
    struct image_shape asked = source_shape(request->mode, (struct image_shape){0});
    if (!npy_read_header(clip->file, &asked, true, &clip->npy, error))
        return false;
    clip->layout = clip->npy.layout;
    clip->frames = clip->npy.frames;
    return true;
}

static enum stream_result read_frame(struct clip *clip, uint8_t *pixels, struct error *error)
{
    if (clip->position == clip->frames)
        return STREAM_END;
    return npy_read_frame(clip->file, &clip->npy, pixels, error);
}

const struct container npy_container = {".npy", NPY_MAGIC, describe, read_frame};
