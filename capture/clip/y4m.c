#include "core/y4m.h"
#include "capture/clip/clip.h"

static bool describe(struct clip *clip, const struct clip_request *request, struct error *error)
{
    struct y4m_header header;
    clip->rows = allocate(ROW_BUFFER_BYTES, 1, error);
    if (!clip->rows)
        return false;
    setvbuf(clip->file, clip->rows, _IOFBF, ROW_BUFFER_BYTES);
    if (!y4m_read_header(clip->file, &header, error) ||
        !clip_check_shape(request, header.shape, y4m_same_samples, error))
        return false;
    clip->layout = image_layout_strided(source_shape(request->mode, header.shape), 0);
    clip->fps = header.fps;
    clip->frames = clip->file_bytes / (clip->layout.size + sizeof "FRAME");
    return true;
}

static enum stream_result read_frame(struct clip *clip, uint8_t *pixels, struct error *error)
{
    return y4m_read_frame(clip->file, &clip->layout, pixels, error);
}

const struct container y4m_container = {"Y4M", Y4M_MAGIC, describe, read_frame};
