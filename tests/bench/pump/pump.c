/* The C side of interfaces.py: takes frames from the pipeline `out`, and prints the microseconds
 * between them. With a file, it also copies that frame into the push camera `cam` for each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "ipc/client/frisket.h"

#define IN_FLIGHT 3

static void check(int result)
{
    if (result == FRISKET_OK)
        return;
    fprintf(stderr, "pump: %s\n", frisket_error());
    exit(1);
}

static size_t frame_bytes(const struct frisket_picture *picture)
{
    const struct frisket_plane *last = &picture->plane[picture->planes - 1];
    return (size_t)(last->data - picture->plane[0].data) + last->stride * last->rows;
}

static uint8_t *load_frames(const char *path, size_t bytes, long count)
{
    uint8_t *frames = malloc(bytes * count);
    FILE *file = fopen(path, "re");
    if (!frames || !file || fread(frames, bytes, count, file) != (size_t)count) {
        perror(path);
        exit(1);
    }
    fclose(file);
    return frames;
}

static void give(struct frisket_writer *feed, const uint8_t *frame)
{
    struct frisket_buffer *buffer = NULL;
    check(frisket_writer_acquire(feed, 60000, &buffer));
    memcpy(buffer->picture.plane[0].data, frame, frame_bytes(&buffer->picture));
    check(frisket_writer_commit(feed, buffer));
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5) {
        fputs("usage: pump WARMING_FRAMES TIMED_FRAMES [FILE FRAMES_IN_IT]\n", stderr);
        return 2;
    }
    long warming = strtol(argv[1], NULL, 10);
    long timed = strtol(argv[2], NULL, 10);
    long stored = argc == 5 ? strtol(argv[4], NULL, 10) : 1;
    struct frisket *daemon = NULL;
    struct frisket_reader *reader = NULL;
    struct frisket_writer *feed = NULL;
    uint8_t *frames = NULL;
    size_t bytes = 0;
    check(frisket_connect(NULL, &daemon));
    check(frisket_reader_open(daemon, "out", FRISKET_NEXT, &reader));
    if (argc == 5) {
        check(frisket_feed_open(daemon, "cam", NULL, &feed));
        bytes = frame_bytes(&frisket_writer_buffer(feed, 0)->picture);
        frames = load_frames(argv[3], bytes, stored);
    }
    int64_t start_ns = 0;
    for (long step = -IN_FLIGHT; step < warming + timed; step++) {
        struct frisket_frame frame;
        if (feed)
            give(feed, frames + (size_t)((step + IN_FLIGHT) % stored) * bytes);
        if (step < 0)
            continue;
        check(frisket_reader_acquire(reader, 60000, &frame));
        frisket_reader_release(&frame);
        start_ns = step + 1 == warming ? clock_ns() : start_ns;
    }
    printf("%f\n", (double)(clock_ns() - start_ns) / 1000 / (double)timed);
    free(frames);
    frisket_writer_close(feed);
    frisket_reader_close(reader);
    frisket_close(daemon);
    return 0;
}
