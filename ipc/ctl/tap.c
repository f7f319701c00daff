#include "ipc/ctl/tap.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "ipc/ctl/call.h"

static void finish_copy(struct frame_copy *copy)
{
    pages_finish(&copy->pixels);
    free(copy->results);
    bitmask_finish(&copy->mask);
    *copy = (struct frame_copy){0};
}

static void pack_rows(uint8_t *to, size_t stride, const struct frisket_plane *from)
{
    if (stride == from->stride) {
        memcpy(to, from->data, stride * from->rows);
        return;
    }
    for (size_t row = 0; row < from->rows; row++)
        memcpy(to + row * stride, from->data + row * from->stride, from->row_bytes);
}

static bool copy_findings(struct frame_copy *copy, const struct frisket_frame *frame,
                          struct error *error)
{
    const struct frisket_picture *picture = &frame->picture;
    copy->results = allocate(frame->results_length + 1, 1, error);
    if (!copy->results || !bitmask_init(&copy->mask, picture->width, picture->height, error))
        return false;
    memcpy(copy->results, frame->results, frame->results_length);
    pack_rows((uint8_t *)copy->mask.words, bitmask_bytes(picture->width, 1), &picture->mask);
    return true;
}

static bool copy_to_spare(struct tap *tap, const struct frisket_frame *frame, struct error *error)
{
    struct frame_copy *copy = &tap->spare;
    struct image_shape shape = layout_of_picture(&frame->picture).shape;
    if (!shape.format)
        return fail(error, EINVAL, "the daemon is newer, and its format is unknown");
    if (tap->frame.pixels.data && !image_shape_equal(&shape, &tap->frame.layout.shape))
        return fail(error, EINVAL, "it changed its size or format, which one stream cannot do");
    if (!tap->frame.pixels.data)
        finish_copy(copy);
    copy->details = *frame;
    copy->layout = image_layout_strided(shape, 0);
    if (!copy->pixels.data)
        pages_init(&copy->pixels, copy->layout.size);
    if (!copy->pixels.data)
        return fail(error, ENOMEM, "there is no memory to copy a frame");
    pages_renew(&copy->pixels);
    for (unsigned index = 0; index < shape.format->planes; index++)
        pack_rows(copy->pixels.data + copy->layout.plane[index].offset,
                  copy->layout.plane[index].stride, &frame->picture.plane[index]);
    return tap->mode != FRISKET_SNAPSHOT || copy_findings(copy, frame, error);
}

static int keep_frame(struct tap *tap, struct frisket_frame *frame, bool *is_whole)
{
    struct error error;
    bool copied = copy_to_spare(tap, frame, &error);
    *is_whole = frisket_reader_release(frame) == FRISKET_OK;
    if (!copied)
        return complain_of_error(EXIT_FAILED, tap->pipeline, &error);
    tap->missed += frame->missed + !*is_whole;
    if (*is_whole) {
        struct frame_copy older = tap->frame;
        tap->frame = tap->spare;
        tap->spare = older;
        tap->frame_seen_us = clock_us();
        tap->has_told_of_silence = false;
    }
    return EXIT_DONE;
}

static int complain_of_silence(const struct tap *tap, enum exit_status status)
{
    cJSON *whole = ask_daemon(tap->daemon, "status");
    const cJSON *pipeline = json_get(json_get(whole, "pipelines"), tap->pipeline);
    const cJSON *camera = json_get(json_get(whole, "cameras"), text_at(pipeline, "camera"));
    bool is_cameras_fault = camera && strcmp(text_at(camera, "state"), "streaming") != 0;
    const char *reason =
        cJSON_GetStringValue(json_get(is_cameras_fault ? camera : pipeline, "reason"));
    complain(status, "%s has published nothing in %.1f s%s%s%s", tap->pipeline,
             (double)(clock_us() - tap->frame_seen_us) / 1e6, reason ? ": " : "",
             reason ? reason : "", status == EXIT_DONE ? "; still waiting" : "");
    cJSON_Delete(whole);
    return (int)status;
}

int tap_poll(struct tap *tap, int timeout_ms, bool *has_frame)
{
    struct frisket_frame frame;
    *has_frame = false;
    int result = frisket_reader_acquire(tap->reader, timeout_ms, &frame);
    int64_t now_us = clock_us();
    int64_t usual_us = (int64_t)PATIENCE_MS * 1000;
    if (result == FRISKET_NO_DAEMON) {
        int64_t limit_us = tap->patience_us == NEVER ? usual_us : tap->patience_us;
        return now_us - tap->daemon_seen_us < limit_us ? EXIT_DONE : complain_of_result(result);
    }
    tap->daemon_seen_us = now_us;
    if (result == FRISKET_OK)
        return keep_frame(tap, &frame, has_frame);
    if (result != FRISKET_TIMEOUT && result != FRISKET_INTERRUPTED)
        return complain_of_result(result);
    if (now_us - tap->frame_seen_us >= tap->patience_us)
        return complain_of_silence(tap, EXIT_NO_FRAME);
    if (tap->patience_us == NEVER && now_us - tap->frame_seen_us >= usual_us &&
        !tap->has_told_of_silence) {
        tap->has_told_of_silence = true;
        return complain_of_silence(tap, EXIT_DONE);
    }
    return EXIT_DONE;
}

int tap_init(struct tap *tap, const struct invocation *invocation, enum frisket_mode mode)
{
    *tap = (struct tap){
        .daemon = invocation->daemon,
        .pipeline = invocation->words[0],
        .mode = mode,
        .patience_us = mode == FRISKET_SNAPSHOT ? (int64_t)PATIENCE_MS * 1000 : NEVER,
        .frame_seen_us = clock_us(),
        .daemon_seen_us = clock_us(),
    };
    if (invocation->timeout_s > 0)
        tap->patience_us = (int64_t)(invocation->timeout_s * 1e6);
    int result = frisket_reader_open(tap->daemon, tap->pipeline, mode, &tap->reader);
    return result == FRISKET_OK ? EXIT_DONE : complain_of_result(result);
}

void tap_finish(struct tap *tap)
{
    frisket_reader_close(tap->reader);
    finish_copy(&tap->frame);
    finish_copy(&tap->spare);
}
