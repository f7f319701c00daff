#include "capture/clip/clip.h"
#include "core/png_file.h"

static bool describe(struct clip *clip, const struct clip_request *request, struct error *error)
{
    struct image_shape found;
    if (!png_file_read_shape(clip->file, &found, error) ||
        !clip_check_shape(request, found, format_same_storage, error))
        return false;
    clip->layout = image_layout_strided(source_shape(request->mode, found), 0);
    clip->frames = 1;
    return true;
}

static enum stream_result read_frame(struct clip *clip, uint8_t *pixels, struct error *error)
{
    if (clip->position == clip->frames)
        return STREAM_END;
    return png_file_read(clip->file, &clip->layout, pixels, error) ? STREAM_FRAME : STREAM_ERROR;
}

const struct container png_container = {"PNG", PNG_MAGIC, describe, read_frame};
