/* `cat` and `snapshot`. A frame is copied and released before it is written: only the release
 * tells that it was whole, and what has gone down a pipe cannot be taken back. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/picture.h"
#include "core/stream.h"
#include "core/wait.h"
#include "ipc/ctl/commands.h"

/* Long enough for a restart. */
#define PATIENCE_MS 5000

struct tap {
    const char *pipeline;
    struct frisket_reader *reader;
    struct image_layout layout;
    double fps;
    uint8_t *pixels; /* the last whole frame; NULL before the first */
    uint8_t *spare;
    uint64_t missed;
};

enum {
    TAP_CHANGED = 1
}; /* beside enum frisket_result */

struct image_layout layout_of_picture(const struct frisket_picture *picture)
{
    struct image_layout layout = {.shape = {format_find(picture->format), picture->width,
                                            picture->height, picture->color_matrix,
                                            picture->color_range}};
    for (uint32_t index = 0; index < picture->planes; index++) {
        const struct frisket_plane *plane = &picture->plane[index];
        size_t offset = (size_t)(plane->data - picture->plane[0].data);
        layout.plane[index] = (struct plane_layout){
            offset, (uint32_t)plane->stride, (uint32_t)plane->row_bytes, (uint32_t)plane->rows};
        layout.size = offset + plane->stride * plane->rows;
    }
    return layout;
}

static int tap_copy(struct tap *tap, int timeout_ms)
{
    struct frisket_frame frame;
    int result = frisket_reader_acquire(tap->reader, timeout_ms, &frame);
    if (result != FRISKET_OK)
        return result;
    struct image_layout layout = layout_of_picture(&frame.picture);
    bool fits =
        layout.shape.format && (!tap->layout.size || image_layout_equal(&layout, &tap->layout));
    if (fits && !tap->spare)
        tap->spare = malloc(MAX(layout.size, 1));
    if (fits && tap->spare) {
        memcpy(tap->spare, frame.picture.plane[0].data, layout.size);
        tap->layout = layout;
        tap->fps = frame.fps;
    }
    result = frisket_reader_release(&frame);
    if (!fits || !tap->spare)
        return TAP_CHANGED;
    tap->missed += frame.missed + (result != FRISKET_OK);
    if (result == FRISKET_OK) {
        uint8_t *older = tap->pixels;
        tap->pixels = tap->spare;
        tap->spare = older;
    }
    return result;
}

static int complain_of_tap(const struct tap *tap, int result)
{
    if (result == TAP_CHANGED)
        return complain(EXIT_FAILED, "%s changed its size or format, which one stream cannot do",
                        tap->pipeline);
    if (result == FRISKET_TIMEOUT)
        return complain(EXIT_FAILED, "%s: %s; frisketctl status says why", tap->pipeline,
                        frisket_error());
    return complain_of_result(result);
}

static int tap_wait(struct tap *tap, bool gives_up)
{
    for (bool has_told = false;;) {
        int result = tap_copy(tap, PATIENCE_MS);
        if (result == FRISKET_OK)
            return EXIT_DONE;
        if (result != FRISKET_BROKEN && (result != FRISKET_TIMEOUT || gives_up))
            return complain_of_tap(tap, result);
        if (result == FRISKET_TIMEOUT && !has_told) {
            complain(EXIT_DONE, "%s is silent; still waiting", tap->pipeline);
            has_told = true;
        }
    }
}

/* At `due_us`, takes the newest frame, or else leaves the last one to be repeated. */
static int tap_sample(struct tap *tap, int64_t due_us, int64_t *daemon_seen_us)
{
    wait_for_fds(NULL, 0, due_us);
    int result = tap_copy(tap, 0);
    if (result != FRISKET_NO_DAEMON)
        *daemon_seen_us = clock_us();
    bool is_passing =
        result == FRISKET_TIMEOUT || result == FRISKET_BROKEN ||
        (result == FRISKET_NO_DAEMON && clock_us() - *daemon_seen_us < (int64_t)PATIENCE_MS * 1000);
    return result == FRISKET_OK || is_passing ? EXIT_DONE : complain_of_tap(tap, result);
}

/* Waits for the first frame too. Finish the tap whatever this returns. */
static int tap_init(struct tap *tap, const struct invocation *invocation, enum frisket_mode mode,
                    bool gives_up)
{
    *tap = (struct tap){.pipeline = invocation->words[0]};
    int result = frisket_reader_open(invocation->daemon, tap->pipeline, mode, &tap->reader);
    return result == FRISKET_OK ? tap_wait(tap, gives_up) : complain_of_result(result);
}

static void tap_finish(struct tap *tap)
{
    frisket_reader_close(tap->reader);
    free(tap->pixels);
    free(tap->spare);
}

static int write_stream(struct tap *tap, const struct invocation *invocation)
{
    const struct image_shape *shape = &tap->layout.shape;
    if (!invocation->raw && !y4m_holds(shape->format))
        return complain(EXIT_USAGE, "Y4M cannot hold %s; add --raw for packed %ux%u frames",
                        shape->format->name, shape->width, shape->height);
    if (!invocation->raw)
        y4m_write_header(stdout, shape, invocation->fps > 0 ? invocation->fps : tap->fps);
    int64_t started_us = clock_us();
    int64_t daemon_seen_us = started_us;
    for (long written = 1;; written++) {
        if (!(invocation->raw ? raw_write_frame : y4m_write_frame)(stdout, &tap->layout,
                                                                   tap->pixels) ||
            fflush(stdout) != 0)
            return complain(EXIT_FAILED, "cannot write a frame: %s", strerror(errno));
        if (written == invocation->frames)
            return EXIT_DONE;
        int status =
            invocation->fps > 0
                ? tap_sample(tap, started_us + (int64_t)((double)written * 1e6 / invocation->fps),
                             &daemon_seen_us)
                : tap_wait(tap, false);
        if (status != EXIT_DONE)
            return status;
    }
}

int run_cat(const struct invocation *invocation)
{
    if (isatty(STDOUT_FILENO))
        return complain(EXIT_USAGE, "frames are not text; send them to a file or a program");
    struct tap tap;
    int status =
        tap_init(&tap, invocation, invocation->fps > 0 ? FRISKET_LATEST : FRISKET_NEXT, false);
    if (status == EXIT_DONE)
        status = write_stream(&tap, invocation);
    if (tap.missed > 0 && invocation->fps == 0)
        complain(EXIT_DONE, "missed %" PRIu64 " frames, because the output was slow", tap.missed);
    tap_finish(&tap);
    return status;
}

int run_snapshot(const struct invocation *invocation)
{
    struct tap tap;
    struct error error;
    int status = tap_init(&tap, invocation, FRISKET_LATEST, true);
    if (status == EXIT_DONE && !picture_save(invocation->words[1], &tap.layout, tap.pixels, &error))
        status = complain(EXIT_FAILED, "%s", error.message);
    tap_finish(&tap);
    return status;
}
