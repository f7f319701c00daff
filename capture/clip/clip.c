#include "capture/clip/clip.h"

#include <stdlib.h>

#include "core/folders.h"

/* Raw frames have no magic, and so come last. */
static const struct container *const containers[] = {&y4m_container, &npy_container, &png_container,
                                                     &mjpeg_container, &raw_container};

bool clip_open(struct clip *clip, const struct clip_request *request, struct error *error)
{
    clip->file = folders_open(request->path, &clip->file_bytes, error);
    if (!clip->file && error->code != EINVAL)
        return false;
    if (!clip->file) {
        error_append(error, "; for a pipe, use a push camera and frisketctl feed");
        return fail_within(error, "file");
    }
    if (request->mode->format == &mjpeg_format)
        clip->container = &mjpeg_container;
    for (size_t index = 0; !clip->container; index++)
        if (stream_starts_with(clip->file, containers[index]->magic))
            clip->container = containers[index];
    if (request->stride > 0 && clip->container != &raw_container)
        return fail_at(error, "stride", "is only for raw files, and this one is %s",
                       clip->container->name);
    if (!clip->container->describe(clip, request, error))
        return fail_within(error, error->path[0] ? NULL : "file");
    clip->start = ftell(clip->file);
    return true;
}

void clip_close(struct clip *clip)
{
    if (clip->file)
        fclose(clip->file);
    jpeg_decoder_finish(&clip->decoder);
    free(clip->window);
    free(clip->rows);
}

enum stream_result clip_read(struct clip *clip, uint8_t *pixels, struct error *error)
{
    enum stream_result result = clip->container->read(clip, pixels, error);
    clip->position += result == STREAM_FRAME;
    return result;
}

void clip_rewind(struct clip *clip)
{
    clip->position = 0;
    fseek(clip->file, clip->start, SEEK_SET);
}

bool clip_check_shape(const struct clip_request *request, struct image_shape found,
                      bool (*can_rename)(const struct format *asked, const struct format *found),
                      struct error *error)
{
    struct image_shape shape = source_shape(request->mode, found);
    if (shape.width != found.width || shape.height != found.height ||
        !can_rename(shape.format, found.format))
        return fail(error, EINVAL,
                    "the file is %ux%u %s, not %ux%u %s; leave out width, height and format",
                    found.width, found.height, found.format->name, shape.width, shape.height,
                    shape.format->name);
    return true;
}
