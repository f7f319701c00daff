/* File cameras: Y4M, or raw frames. The kernel reads each frame straight into its buffer. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/file.h"
#include "capture/pacer.h"
#include "capture/pool.h"
#include "core/stream.h"

struct file_params {
    const char *path;
    int stride;
    bool loop;
};

static const struct param params[] = {
    {"file", PARAM_PATH, offsetof(struct file_params, path), "A Y4M file, or one of raw frames",
     .required = true},
    {"stride", PARAM_INTEGER, offsetof(struct file_params, stride),
     "Bytes from one row to the next in a raw file's first plane", 1, 1 << 20,
     .unset = "packed rows"},
    {"loop", PARAM_BOOL, offsetof(struct file_params, loop), "Start again at the end"},
    {NULL},
};

struct clip {
    FILE *file;
    bool is_y4m;
    long start; /* of the first frame */
    struct image_layout layout;
    double fps; /* 0 if the file does not say */
};

struct file_camera {
    struct source source;
    struct clip clip;
    struct pool pool;
    struct pacer pacer;
    bool loops;
    uint64_t lent;     /* frames so far */
    uint64_t position; /* the next frame's index in the file */
    uint64_t resident; /* if the whole file is in the buffers, its frames; else 0 */
};

const char *file_source_path(const void *own)
{
    return ((const struct file_params *)own)->path;
}

static bool describe_y4m(struct clip *clip, const struct source_setup *setup, struct error *error)
{
    struct image_shape found;
    if (!y4m_read_header(clip->file, &found, &clip->fps, error))
        return fail_within(error, "file");
    struct image_shape shape = source_shape(setup->request, found);
    if (shape.width != found.width || shape.height != found.height ||
        !y4m_same_samples(shape.format, found.format))
        return fail_at(error, "file",
                       "the file is %ux%u %s, not %ux%u %s; leave out width, height "
                       "and format",
                       found.width, found.height, found.format->name, shape.width, shape.height,
                       shape.format->name);
    if (((const struct file_params *)setup->params)->stride > 0)
        return fail_at(error, "stride", "is only for raw files, and this one is Y4M");
    clip->layout = image_layout_strided(shape, 0);
    clip->start = ftell(clip->file);
    return true;
}

static bool describe_raw(struct clip *clip, const struct source_setup *setup, size_t file_size,
                         struct error *error)
{
    uint32_t stride = (uint32_t)((const struct file_params *)setup->params)->stride;
    if (!source_request_is_complete(setup->request))
        return fail_at(error, "file",
                       "the file is not Y4M, and raw frames need width, height and "
                       "format; FFmpeg converts other video: ffmpeg -i IN OUT.y4m");
    struct image_shape shape = source_shape(setup->request, (struct image_shape){0});
    clip->layout = image_layout_strided(shape, stride);
    if (stride > 0 && stride < clip->layout.plane[0].row_bytes)
        return fail_at(error, "stride", "is %u, but a row of %u %s pixels takes %u bytes", stride,
                       shape.width, shape.format->name, clip->layout.plane[0].row_bytes);
    if (file_size == 0 || file_size % clip->layout.size != 0)
        return fail_at(error, "file",
                       "the file has %zu bytes, which is not a whole number of "
                       "%ux%u %s frames of %zu bytes; check width, height, format and stride",
                       file_size, shape.width, shape.height, shape.format->name, clip->layout.size);
    return true;
}

/* Close clip->file, if it is set, whether or not this fails. */
static bool clip_open(struct clip *clip, const struct source_setup *setup, struct error *error)
{
    const char *path = file_source_path(setup->params);
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    clip->file = fd < 0 ? NULL : fdopen(fd, "r");
    struct stat status;
    if (!clip->file || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return fail_at(error, "file",
                       "%s is not a regular file; for a pipe, use a push camera and "
                       "frisketctl feed",
                       path);
    char magic[sizeof Y4M_MAGIC] = "";
    clip->is_y4m = pread(fd, magic, sizeof magic - 1, 0) > 0 && strcmp(magic, Y4M_MAGIC) == 0;
    if (clip->is_y4m)
        return describe_y4m(clip, setup, error);
    return describe_raw(clip, setup, (size_t)status.st_size, error);
}

static enum stream_result clip_read(struct clip *clip, uint8_t *pixels, struct error *error)
{
    if (clip->is_y4m)
        return y4m_read_frame(clip->file, &clip->layout, pixels, error);
    /* A raw file has the layout's padding too. */
    struct image_layout padded = clip->layout;
    for (unsigned plane = 0; plane < MAX_PLANES; plane++)
        padded.plane[plane].row_bytes = padded.plane[plane].stride;
    return raw_read_frame(clip->file, &padded, pixels, error);
}

static bool probe(const struct source_setup *setup, struct image_layout *layout,
                  struct error *error)
{
    struct clip clip = {0};
    bool opened = clip_open(&clip, setup, error);
    if (clip.file)
        fclose(clip.file);
    if (opened)
        *layout = clip.layout;
    return opened || (error->code != EINVAL && !setup->is_batch);
}

static bool open_file(struct source *source, const struct source_setup *setup, struct error *error)
{
    struct file_camera *camera = (struct file_camera *)source;
    if (!clip_open(&camera->clip, setup, error))
        return false;
    camera->loops = ((const struct file_params *)setup->params)->loop && !setup->is_batch;
    source->layout = camera->clip.layout;
    source->memory_path = "read";
    if (setup->request->fps == 0 && camera->clip.fps > 0)
        source->fps = MIN(MAX(camera->clip.fps, 0.001), 1e6);
    return pool_init(&camera->pool, setup->allocator, source->capacity, source->layout.size,
                     error) &&
           pacer_start(&camera->pacer, source, setup->is_batch, error);
}

static void close_file(struct source *source)
{
    struct file_camera *camera = (struct file_camera *)source;
    if (camera->clip.file)
        fclose(camera->clip.file);
    pool_finish(&camera->pool);
}

static enum source_result load_next(struct file_camera *camera, struct frame *frame,
                                    struct error *error)
{
    if (camera->resident > 0) {
        camera->position %= camera->resident;
        frame->buffer = (uint32_t)camera->position;
        return SOURCE_FRAME;
    }
    frame->buffer = camera->lent % camera->pool.count;
    enum stream_result result =
        clip_read(&camera->clip, camera->pool.buffer[frame->buffer].host, error);
    if (result == STREAM_FRAME)
        return SOURCE_FRAME;
    if (result == STREAM_CUT_OFF)
        camera->source.dropped[DROP_SHORT]++;
    if (!camera->loops || result == STREAM_ERROR || camera->position == 0) {
        if (result == STREAM_END)
            error_set(error, 0, "the file has ended");
        return SOURCE_ENDED;
    }
    if (result == STREAM_END && camera->lent <= camera->pool.count &&
        camera->lent == camera->position)
        camera->resident = camera->lent;
    camera->position = 0;
    fseek(camera->clip.file, camera->clip.start, SEEK_SET);
    return load_next(camera, frame, error);
}

static enum source_result acquire(struct source *source, struct frame *frame, struct error *error)
{
    struct file_camera *camera = (struct file_camera *)source;
    if (!pacer_take(&camera->pacer, source, frame))
        return SOURCE_NOT_YET;
    enum source_result result = load_next(camera, frame, error);
    if (result == SOURCE_FRAME) {
        frame->memory = camera->pool.buffer[frame->buffer];
        frame->driver_sequence = camera->position++;
        camera->lent++;
    }
    return result;
}

const struct source_class file_source = {
    {"file", "Frames from a file, paced by `fps`. Raw frames need `width`, `height` and `format`.",
     params, sizeof(struct file_params)},
    .probe = probe,
    .size = sizeof(struct file_camera),
    .open = open_file,
    .close = close_file,
    .acquire = acquire,
};
