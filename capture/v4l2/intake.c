/* The frame path of a V4L2 camera: every buffer is distrusted until it has been checked. */
#include "capture/v4l2/camera.h"
#include "core/clock.h"
#include "core/wait.h"

/* Cameras may begin with a few bad frames; this many for each buffer is the path's fault. */
#define BAD_ROUNDS 3

/* uvcvideo calls its timestamps monotonic even when it is set to use the wall clock. */
#define PLAUSIBLE_AGE_US 60000000

void intake_release(struct source *source, const struct frame *frame)
{
    struct device_camera *camera = (struct device_camera *)source;
    buffers_queue(&camera->buffers, frame->buffer, &camera->requeue_error);
}

static void count_gap(struct device_camera *camera, uint32_t sequence)
{
    /* Unsigned, so that the counter may wrap. A step back is a restart, and no loss. */
    uint32_t gap = sequence - camera->next_sequence;
    if (camera->has_sequence && gap <= INT32_MAX)
        camera->source.dropped[DROP_DRIVER] += gap;
    camera->has_sequence = true;
    camera->next_sequence = sequence + 1;
}

static enum source_result break_off(struct device_camera *camera, const struct error *error)
{
    bool blames_path = camera->is_on_trial && error->code != ENODEV;
    camera->is_on_trial = false;
    if (!blames_path)
        return SOURCE_BROKEN;
    paths_doubt(camera->lessons, camera->buffers.path, error);
    return SOURCE_CHANGED;
}

static enum source_result drop(struct device_camera *camera, const struct frame *frame,
                               enum drop_cause cause, struct error *error)
{
    camera->source.dropped[cause]++;
    intake_release(&camera->source, frame);
    if (!camera->is_on_trial || ++camera->bad_buffers < BAD_ROUNDS * camera->buffers.count)
        return SOURCE_NOT_YET;
    error_set(error, EIO, "its first %u buffers were all bad, the last one %s", camera->bad_buffers,
              drop_cause_names[cause]);
    return break_off(camera, error);
}

/* DROP_CAUSES if nothing is wrong. */
static enum drop_cause find_fault(const struct grant *grant, const struct filled_buffer *filled)
{
    if (filled->flags & V4L2_BUF_FLAG_ERROR)
        return DROP_BROKEN;
    if (filled->payload[0] == 0)
        return DROP_EMPTY;
    for (unsigned plane = 0; plane < grant->plane_count; plane++)
        if (filled->payload[plane] < grant->plane[plane].least)
            return DROP_SHORT;
    return DROP_CAUSES;
}

/* Data offsets come only with a frame, so the first may show that the layout is not as assumed. */
static enum source_result lend(struct device_camera *camera, const struct filled_buffer *filled,
                               struct frame *frame, struct error *error)
{
    bool has_moved = false;
    for (unsigned plane = 1; plane < camera->grant.plane_count; plane++) {
        ptrdiff_t shift = (ptrdiff_t)filled->offset[plane] - (ptrdiff_t)filled->offset[0];
        has_moved |= shift != camera->lessons->plane_shift[plane];
        if (!camera->has_delivered)
            camera->lessons->plane_shift[plane] = shift;
    }
    if (has_moved)
        return camera->has_delivered ? drop(camera, frame, DROP_BROKEN, error) : SOURCE_CHANGED;
    frame->memory = buffers_lend(&camera->buffers, filled);
    return SOURCE_FRAME;
}

/* Likewise, only a frame tells how a camera's JPEGs are sampled. */
static enum source_result decode(struct device_camera *camera, const struct filled_buffer *filled,
                                 struct frame *frame, struct error *error)
{
    const uint8_t *data = camera->buffers.mapped[filled->index].host + filled->offset[0];
    frame->memory = camera->buffers.pool.buffer[filled->index];
    enum jpeg_result result =
        jpeg_decode(&camera->decoder, data, filled->payload[0], frame->memory.host);
    if (result == JPEG_DECODED)
        return SOURCE_FRAME;
    struct jpeg_header header;
    if (result != JPEG_DIFFERENT || camera->has_delivered ||
        !jpeg_read_header(data, filled->payload[0], &header) ||
        header.width != camera->grant.mode.width || header.height != camera->grant.mode.height)
        return drop(camera, frame, jpeg_drop_cause(result), error);
    camera->lessons->jpeg = header;
    return SOURCE_CHANGED;
}

static enum frame_clock clock_of(const struct filled_buffer *filled)
{
    int64_t now_us = clock_us();
    bool is_monotonic =
        (filled->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) == V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC &&
        filled->timestamp_us > now_us - PLAUSIBLE_AGE_US &&
        filled->timestamp_us < now_us + PLAUSIBLE_AGE_US;
    return is_monotonic ? CLOCK_OF_HOST : CLOCK_OF_SOURCE;
}

/* A driver with no buffer left would drop the newest frames, so the oldest are dropped first. */
static bool is_overtaken(const struct device_camera *camera, const struct frame *frame)
{
    const struct source *source = &camera->source;
    struct pollfd later = {source->fd, POLLIN, 0};
    double frames_old = (double)(clock_us() - frame->timestamp_us) * source->fps / 1e6;
    return frame->clock == CLOCK_OF_HOST && !camera->is_on_trial && source->timeout_ms > 0 &&
           frames_old > source->capacity && wait_for_fds(&later, 1, 0) > 0 &&
           later.revents == POLLIN;
}

enum source_result intake_acquire(struct source *source, struct frame *frame, struct error *error)
{
    struct device_camera *camera = (struct device_camera *)source;
    /* Some drivers go on giving frames of the old size, or of nothing. */
    if (camera->input.has_timings && signal_has_changed(&camera->device))
        return SOURCE_CHANGED;
    if (camera->requeue_error.code != 0) {
        *error = camera->requeue_error;
        return break_off(camera, error);
    }
    struct filled_buffer filled;
    if (!buffers_dequeue(&camera->buffers, &filled, error))
        return error->code == EAGAIN ? SOURCE_NOT_YET : break_off(camera, error);
    count_gap(camera, filled.sequence);
    frame->buffer = filled.index;
    frame->driver_sequence = filled.sequence;
    frame->timestamp_us = filled.timestamp_us;
    frame->clock = clock_of(&filled);
    enum drop_cause fault = find_fault(&camera->grant, &filled);
    if (fault == DROP_CAUSES && is_overtaken(camera, frame))
        fault = DROP_LATE;
    if (fault != DROP_CAUSES)
        return drop(camera, frame, fault, error);
    if (camera->is_on_trial) {
        camera->is_on_trial = false;
        if (!paths_confirm(camera->lessons))
            return SOURCE_CHANGED;
    }
    enum source_result result =
        (camera->buffers.path->step == STEP_DECODE ? decode : lend)(camera, &filled, frame, error);
    camera->has_delivered |= result == SOURCE_FRAME;
    return result;
}
