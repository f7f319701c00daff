/* `feed`: frames or masks from standard input, read straight into the daemon's buffers. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/stream.h"
#include "core/wait.h"
#include "ipc/ctl/commands.h"

struct feed {
    const struct invocation *invocation;
    struct frisket_writer *writer;
    struct image_layout layout;
    uint8_t *discarded; /* takes a frame when no buffer is free */
    uint64_t dropped;
};

static int open_frames(struct feed *feed, const struct image_shape *stream)
{
    const char *camera = feed->invocation->words[0];
    int result = frisket_feed_open(feed->invocation->daemon, camera, NULL, &feed->writer);
    if (result != FRISKET_OK)
        return complain_of_result(result);
    feed->layout = layout_of_picture(&frisket_writer_buffer(feed->writer, 0)->picture);
    const struct image_shape *shape = &feed->layout.shape;
    if (!shape->format)
        return complain(EXIT_FAILED, "the daemon is newer, and %s has an unknown format", camera);
    if (stream->format && (stream->width != shape->width || stream->height != shape->height ||
                           !y4m_same_samples(stream->format, shape->format)))
        return complain(EXIT_FAILED, "the stream is %ux%u %s, but the camera %s takes %ux%u %s",
                        stream->width, stream->height, stream->format->name, camera, shape->width,
                        shape->height, shape->format->name);
    if (stream->format && stream->range == RANGE_FULL && shape->range == RANGE_LIMITED)
        return complain(EXIT_FAILED,
                        "the stream is full range; give the camera %s "
                        "\"color_range\": \"full\"",
                        camera);
    return EXIT_DONE;
}

static int open_masks(struct feed *feed, const struct image_shape *stream)
{
    const struct invocation *invocation = feed->invocation;
    const struct format *bytes = format_find("gray8");
    if (stream->format && stream->format != bytes)
        return complain(EXIT_FAILED,
                        "masks are gray8, but the stream is %s; with FFmpeg, add "
                        "-pix_fmt gray",
                        stream->format->name);
    struct frisket_mask_options options = {stream->width, stream->height, .is_bytes = true};
    int result = frisket_mask_open(invocation->daemon, invocation->words[0], invocation->mask_name,
                                   &options, &feed->writer);
    if (result != FRISKET_OK)
        return complain_of_result(result);
    const struct frisket_picture *picture = &frisket_writer_buffer(feed->writer, 0)->picture;
    struct image_shape shape = {
        .format = bytes, .width = picture->width, .height = picture->height};
    feed->layout = image_layout_strided(shape, (uint32_t)picture->mask.stride);
    return EXIT_DONE;
}

/* Reads one frame, and commits it as number `index`. */
static int feed_one(struct feed *feed, uint64_t index, bool *has_ended)
{
    const struct invocation *invocation = feed->invocation;
    struct frisket_buffer *buffer = NULL;
    struct error error;
    int result = frisket_writer_acquire(feed->writer, -1, &buffer);
    if (result != FRISKET_OK && result != FRISKET_FULL)
        return complain_of_result(result);
    if (!buffer && !feed->discarded && !(feed->discarded = allocate(feed->layout.size, 1, &error)))
        return complain(EXIT_FAILED, "%s", error.message);

    uint8_t *pixels = feed->discarded;
    if (buffer)
        pixels = invocation->is_mask ? buffer->picture.mask.data : buffer->picture.plane[0].data;
    enum stream_result read =
        (invocation->raw ? raw_read_frame : y4m_read_frame)(stdin, &feed->layout, pixels, &error);
    *has_ended = read == STREAM_END;
    if (read != STREAM_FRAME)
        return *has_ended ? EXIT_DONE : complain_of_error(EXIT_FAILED, "standard input", &error);
    if (!buffer) {
        feed->dropped++;
        return EXIT_DONE;
    }
    buffer->tag = index;
    buffer->sequence = index;
    result = frisket_writer_commit(feed->writer, buffer);
    return result == FRISKET_OK ? EXIT_DONE : complain_of_result(result);
}

int run_feed(const struct invocation *invocation)
{
    if (isatty(STDIN_FILENO))
        return complain(EXIT_USAGE, "frames are not text; send a file or a program's output in");
    struct image_shape stream = {0};
    double stream_fps = 0;
    struct error error;
    if (!invocation->raw && !y4m_read_header(stdin, &stream, &stream_fps, &error))
        return complain(EXIT_FAILED, "standard input: %s; packed frames need --raw", error.message);

    struct feed feed = {.invocation = invocation};
    int status = (invocation->is_mask ? open_masks : open_frames)(&feed, &stream);
    int64_t started_us = clock_us();
    bool has_ended = false;
    for (uint64_t index = 0; status == EXIT_DONE && !has_ended; index++) {
        if (invocation->fps > 0)
            wait_for_fds(NULL, 0, started_us + (int64_t)((double)index * 1e6 / invocation->fps));
        status = feed_one(&feed, index, &has_ended);
    }
    if (feed.dropped > 0)
        complain(EXIT_DONE, "dropped %" PRIu64 " frames for want of a buffer", feed.dropped);
    frisket_writer_close(feed.writer);
    free(feed.discarded);
    return status;
}
