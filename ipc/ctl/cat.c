/* `cat`: frames to standard output. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/wait.h"
#include "core/y4m.h"
#include "ipc/ctl/tap.h"

/* A smaller frame is quicker to copy into a pipe than to find new pages for. */
#define LEAST_GIVEN_BYTES (256 << 10)

static volatile sig_atomic_t must_stop;

static void ask_to_stop(UNUSED int signal)
{
    must_stop = true;
}

/* A recording then ends with a whole frame. A pipe could block, so there a signal ends it at once.
 */
static void stop_between_frames(void)
{
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) < 0 || !S_ISREG(output.st_mode))
        return;
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static int await_frame(struct tap *tap)
{
    bool has_frame = false;
    int status = EXIT_DONE;
    while (status == EXIT_DONE && !has_frame && !must_stop)
        status = tap_poll(tap, TAP_POLL_MS, &has_frame);
    return status;
}

/* At `due_us`, takes the newest frame, or else leaves the last one to be repeated. */
static int sample_frame(struct tap *tap, int64_t due_us)
{
    bool has_frame = false;
    wait_for_fds(NULL, 0, due_us);
    return tap_poll(tap, 0, &has_frame);
}

static int ask_for_raw(const struct image_shape *shape, double fps)
{
    const struct format *format = shape->format;
    complain(EXIT_USAGE,
             "Y4M cannot hold %s; add --raw for packed %ux%u frames, or convert to yuv420 in the "
             "pipeline",
             format->name, shape->width, shape->height);
    /* FFmpeg has the same names for these. */
    if (format->model == MODEL_RGB && format->sample == SAMPLE_U8)
        complain(EXIT_USAGE,
                 "FFmpeg then needs: -f rawvideo -pixel_format %s -video_size %ux%u -framerate %g",
                 format->name, shape->width, shape->height, fps);
    return EXIT_USAGE;
}

static int begin_y4m(const struct image_shape *shape, double fps)
{
    static char rows[ROW_BUFFER_BYTES];
    if (!y4m_holds(shape->format))
        return ask_for_raw(shape, fps);
    if (shape->format->model == MODEL_YUV && shape->matrix == MATRIX_BT709)
        complain(EXIT_DONE, "the colours are BT.709, which Y4M cannot say; with FFmpeg, put "
                            "-colorspace bt709 before -i");
    setvbuf(stdout, rows, _IOFBF, sizeof rows);
    y4m_write_header(stdout, shape, fps);
    return EXIT_DONE;
}

static bool write_frame(struct frame_copy *frame, bool is_raw, bool is_pipe)
{
    if (is_raw && is_pipe && frame->pixels.size >= LEAST_GIVEN_BYTES)
        return pages_give(&frame->pixels, STDOUT_FILENO);
    return (is_raw ? raw_write_frame : y4m_write_frame)(stdout, &frame->layout,
                                                        frame->pixels.data) &&
           fflush(stdout) == 0;
}

static int write_stream(struct tap *tap, const struct invocation *invocation)
{
    struct frame_copy *frame = &tap->frame;
    bool is_pipe = pipe_widen(STDOUT_FILENO);
    int status = EXIT_DONE;
    if (invocation->raw)
        setvbuf(stdout, NULL, _IONBF, 0);
    else
        status = begin_y4m(&frame->layout.shape,
                           invocation->fps > 0 ? invocation->fps : frame->details.fps);
    int64_t started_us = clock_us();
    for (long written = 1; status == EXIT_DONE && !must_stop; written++) {
        if (!write_frame(frame, invocation->raw, is_pipe))
            return complain(EXIT_FAILED, "cannot write a frame: %s", strerror(errno));
        if (written == invocation->frames)
            break;
        if (invocation->fps > 0)
            status =
                sample_frame(tap, started_us + (int64_t)((double)written * 1e6 / invocation->fps));
        else
            status = await_frame(tap);
    }
    return status;
}

int run_cat(const struct invocation *invocation)
{
    if (isatty(STDOUT_FILENO))
        return complain(EXIT_USAGE, "frames are not text; send them to a file or a program");
    stop_between_frames();
    struct tap tap;
    int status = tap_init(&tap, invocation, invocation->fps > 0 ? FRISKET_LATEST : FRISKET_NEXT);
    if (status == EXIT_DONE)
        status = await_frame(&tap);
    if (status == EXIT_DONE && !must_stop)
        status = write_stream(&tap, invocation);
    if (tap.missed > 0 && invocation->fps == 0)
        complain(EXIT_DONE,
                 "missed %" PRIu64 " frames, because the output was slow; --fps would keep time",
                 tap.missed);
    tap_finish(&tap);
    return status;
}
