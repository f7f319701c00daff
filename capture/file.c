/* File cameras: a clip, paced and perhaps looped. */
#include "capture/file.h"

#include "capture/clip/clip.h"
#include "capture/pacer.h"
#include "capture/pool.h"

struct file_params {
    const char *path;
    int stride;
    bool loop;
};

static const struct param params[] = {
    {"file", PARAM_PATH, offsetof(struct file_params, path), "Y4M, .npy, PNG, MJPEG, or raw frames",
     .required = true},
    {"stride", PARAM_INTEGER, offsetof(struct file_params, stride),
     "Bytes from one row to the next in a raw file's first plane", 1, 1 << 20,
     .unset = "packed rows"},
    {"loop", PARAM_BOOL, offsetof(struct file_params, loop), "Start again at the end"},
    {NULL},
};

struct file_camera {
    struct source source;
    struct clip clip;
    struct pool pool;
    struct pacer pacer;
    bool loops;
    uint64_t lent;     /* frames so far */
    uint64_t resident; /* if the whole file is in the buffers, its frames; else 0 */
};

bool file_source_has_shown_still(const struct source *source)
{
    const struct file_camera *camera = (const struct file_camera *)source;
    return source && source->class == &file_source && !camera->loops && camera->lent == 1 &&
           camera->clip.frames == 1;
}

static bool open_clip(struct clip *clip, const struct source_setup *setup, struct error *error)
{
    const struct file_params *own = setup->params;
    return clip_open(clip, &(struct clip_request){own->path, setup->request, (uint32_t)own->stride},
                     error);
}

uint64_t file_source_frames(const struct source_setup *setup)
{
    struct clip clip = {0};
    struct error ignored;
    bool opened = open_clip(&clip, setup, &ignored);
    clip_close(&clip);
    return opened ? clip.frames : 0;
}

static bool probe(const struct source_setup *setup, struct image_layout *layout,
                  struct error *error)
{
    struct clip clip = {0};
    bool opened = open_clip(&clip, setup, error);
    clip_close(&clip);
    if (opened)
        *layout = clip.layout;
    return opened || (error->code != EINVAL && !setup->is_batch);
}

static bool open_file(struct source *source, const struct source_setup *setup, struct error *error)
{
    struct file_camera *camera = (struct file_camera *)source;
    if (!open_clip(&camera->clip, setup, error))
        return false;
    camera->loops = ((const struct file_params *)setup->params)->loop && !setup->is_batch;
    source->layout = camera->clip.layout;
    camera->clip.dropped = source->dropped;
    source->memory_path = "read";
    source->copied_bytes = camera->clip.decoder.repacked_bytes;
    if (camera->clip.container == &mjpeg_container)
        source->encoding = mjpeg_format.name;
    if (setup->request->fps == 0 && camera->clip.fps > 0)
        source->fps = MIN(MAX(camera->clip.fps, 0.001), 1e6);
    return pool_init(&camera->pool, setup->allocator, source->capacity, source->layout.size,
                     error) &&
           pacer_start(&camera->pacer, source, setup->is_batch, error);
}

static void close_file(struct source *source)
{
    struct file_camera *camera = (struct file_camera *)source;
    clip_close(&camera->clip);
    pool_finish(&camera->pool);
}

static enum source_result load_next(struct file_camera *camera, struct frame *frame,
                                    struct error *error)
{
    struct clip *clip = &camera->clip;
    if (camera->resident > 0) {
        frame->driver_sequence = camera->lent % camera->resident;
        frame->buffer = (uint32_t)frame->driver_sequence;
        return SOURCE_FRAME;
    }
    frame->driver_sequence = clip->position;
    frame->buffer = pool_next(&camera->pool);
    enum stream_result result = clip_read(clip, camera->pool.buffer[frame->buffer].host, error);
    if (result == STREAM_FRAME)
        return SOURCE_FRAME;
    if (result == STREAM_CUT_OFF)
        camera->source.dropped[DROP_SHORT]++;
    if (!camera->loops || result == STREAM_ERROR || clip->position == 0) {
        if (result == STREAM_END)
            error_set(error, 0, "the file has ended");
        return SOURCE_ENDED;
    }
    /* Finding the end may have spoilt a buffer with a damaged frame, so one must be spare. */
    if (result == STREAM_END && camera->lent < camera->pool.count && camera->lent == clip->position)
        camera->resident = camera->lent;
    clip_rewind(clip);
    return load_next(camera, frame, error);
}

static enum source_result acquire(struct source *source, struct frame *frame, struct error *error)
{
    struct file_camera *camera = (struct file_camera *)source;
    if (!pacer_take(&camera->pacer, source, frame))
        return SOURCE_NOT_YET;
    enum source_result result = load_next(camera, frame, error);
    if (result == SOURCE_FRAME) {
        pool_lend(&camera->pool, frame);
        camera->lent++;
    }
    return result;
}

static void release(struct source *source, const struct frame *frame)
{
    pool_take_back(&((struct file_camera *)source)->pool, frame);
}

const struct source_class file_source = {
    {"file", "Frames from a file, paced by `fps`. Raw frames need `width`, `height` and `format`.",
     params, sizeof(struct file_params)},
    .decodes_mjpeg = true,
    .probe = probe,
    .size = sizeof(struct file_camera),
    .open = open_file,
    .close = close_file,
    .acquire = acquire,
    .release = release,
};
