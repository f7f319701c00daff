/* `feed`: frames or masks from standard input, read straight into the daemon's buffers. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/wait.h"
#include "core/y4m.h"
#include "ipc/ctl/call.h"
#include "ipc/ctl/pipe.h"

#define RETRY_MS 50

struct feed {
    const struct invocation *invocation;
    struct frisket_writer *writer;
    struct image_layout layout;
    uint8_t *discarded; /* takes a frame when no buffer is free */
    uint64_t committed;
    uint64_t dropped;
};

static int check_stream(const struct y4m_header *header, const struct image_shape *shape,
                        const char *camera)
{
    const struct image_shape *stream = &header->shape;
    if (stream->width != shape->width || stream->height != shape->height ||
        !y4m_same_samples(stream->format, shape->format))
        return complain(EXIT_FAILED, "the stream is %ux%u %s, but the camera %s takes %ux%u %s%s",
                        stream->width, stream->height, stream->format->name, camera, shape->width,
                        shape->height, shape->format->name,
                        y4m_holds(shape->format) ? "" : ", which needs --raw");
    if (header->states_range && shape->format->model == MODEL_YUV && stream->range != shape->range)
        return complain(EXIT_FAILED,
                        "the stream is %s range; give the camera %s \"color_range\": \"%s\"",
                        color_range_names[stream->range], camera, color_range_names[stream->range]);
    return EXIT_DONE;
}

static int open_frames(struct feed *feed, const struct y4m_header *header)
{
    const char *camera = feed->invocation->words[0];
    int result = frisket_feed_open(feed->invocation->daemon, camera, NULL, &feed->writer);
    if (result != FRISKET_OK)
        return complain_of_result(result);
    feed->layout = layout_of_picture(&frisket_writer_buffer(feed->writer, 0)->picture);
    if (!feed->layout.shape.format)
        return complain(EXIT_FAILED, "the daemon is newer, and %s has an unknown format", camera);
    return header->shape.format ? check_stream(header, &feed->layout.shape, camera) : EXIT_DONE;
}

/* After a restart, or a change to the camera. */
static int reopen_frames(struct feed *feed)
{
    const char *camera = feed->invocation->words[0];
    frisket_writer_close(feed->writer);
    int64_t deadline_us = deadline_after(PATIENCE_MS);
    int result = FRISKET_OK;
    while ((result = frisket_feed_open(feed->invocation->daemon, camera, NULL, &feed->writer)) ==
               FRISKET_NO_DAEMON &&
           clock_us() < deadline_us)
        wait_for_fds(NULL, 0, deadline_after(RETRY_MS));
    if (result != FRISKET_OK)
        return complain_of_result(result);
    struct image_layout layout =
        layout_of_picture(&frisket_writer_buffer(feed->writer, 0)->picture);
    if (!image_layout_equal(&layout, &feed->layout))
        return complain(EXIT_FAILED, "the camera %s changed its size, format or colours", camera);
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

static int commit(struct feed *feed, struct frisket_buffer *buffer)
{
    int result = frisket_writer_commit(feed->writer, buffer);
    if (result == FRISKET_CLOSED && !feed->invocation->is_mask) {
        feed->dropped++;
        return reopen_frames(feed);
    }
    feed->committed += result == FRISKET_OK;
    return result == FRISKET_OK ? EXIT_DONE : complain_of_result(result);
}

/* Reads one frame, and commits it as number `index`. */
static int feed_one(struct feed *feed, uint64_t index)
{
    const struct invocation *invocation = feed->invocation;
    struct frisket_buffer *buffer = NULL;
    struct error error;
    int result = frisket_writer_acquire(feed->writer, -1, &buffer);
    /* Masks go by sequence, which starts again with the daemon. */
    if (result == FRISKET_CLOSED && !invocation->is_mask) {
        int status = reopen_frames(feed);
        return status == EXIT_DONE ? feed_one(feed, index) : status;
    }
    if (result != FRISKET_OK && result != FRISKET_FULL)
        return complain_of_result(result);
    if (!buffer && !feed->discarded && !(feed->discarded = allocate(feed->layout.size, 1, &error)))
        return complain(EXIT_FAILED, "%s", error.message);

    uint8_t *pixels = feed->discarded;
    if (buffer)
        pixels = invocation->is_mask ? buffer->picture.mask.data : buffer->picture.plane[0].data;
    if ((invocation->raw ? raw_read_frame : y4m_read_frame)(stdin, &feed->layout, pixels, &error) !=
        STREAM_FRAME)
        return complain_of_error(EXIT_FAILED, "standard input", &error);
    if (!buffer) {
        feed->dropped++;
        return EXIT_DONE;
    }
    buffer->tag = index;
    buffer->sequence = index;
    return commit(feed, buffer);
}

/* A buffer is taken only once a frame has begun to arrive, since one may come free meanwhile. */
static int feed_all(struct feed *feed)
{
    const struct invocation *invocation = feed->invocation;
    int64_t started_us = 0;
    int status = EXIT_DONE;
    for (long index = 0;
         status == EXIT_DONE && (!invocation->frames || index < invocation->frames) &&
         !stream_at_end(stdin);
         index++) {
        if (index == 0)
            started_us = clock_us();
        if (invocation->fps > 0)
            wait_for_fds(NULL, 0, started_us + (int64_t)((double)index * 1e6 / invocation->fps));
        status = feed_one(feed, (uint64_t)index);
    }
    return status;
}

static void report(const struct feed *feed)
{
    if (feed->dropped > 0)
        complain(EXIT_DONE, "dropped %" PRIu64 " frames for want of a buffer", feed->dropped);
    if (!feed->invocation->json)
        return;
    cJSON *counts = cJSON_CreateObject();
    json_add_u64(counts, "frames", feed->committed);
    json_add_u64(counts, "dropped", feed->dropped);
    print_json(counts);
    cJSON_Delete(counts);
}

int run_feed(const struct invocation *invocation)
{
    if (isatty(STDIN_FILENO))
        return complain(EXIT_USAGE, "frames are not text; send a file or a program's output in");
    pipe_widen(STDIN_FILENO);
    static char rows[ROW_BUFFER_BYTES];
    if (!invocation->raw)
        setvbuf(stdin, rows, _IOFBF, sizeof rows);
    struct y4m_header header = {0};
    struct error error;
    if (!invocation->raw && stream_at_end(stdin))
        return complain(EXIT_FAILED, "standard input is empty");
    if (!invocation->raw && !y4m_read_header(stdin, &header, &error))
        return complain(EXIT_FAILED, "standard input: %s%s", error.message,
                        header.shape.format ? "" : "; packed frames need --raw");

    struct feed feed = {.invocation = invocation};
    int status =
        invocation->is_mask ? open_masks(&feed, &header.shape) : open_frames(&feed, &header);
    if (status == EXIT_DONE) {
        status = feed_all(&feed);
        report(&feed);
    }
    frisket_writer_close(feed.writer);
    free(feed.discarded);
    return status;
}
