/* Writes float frames, each with a new mask, in place; and gets each one's result back by its tag.
 *
 *     frisketd --config config/examples/push.json --runtime-dir /tmp/frisket &
 *     FRISKET_SOCKET=/tmp/frisket/control.sock build/examples/round_trip
 */
#include <frisket.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CYCLES = 100,
    TIMEOUT_MS = 5000
};

static void check(int result)
{
    if (result != FRISKET_OK) {
        fprintf(stderr, "%s\n", frisket_error());
        exit(1);
    }
}

static float *row_of(const struct frisket_picture *picture, size_t y)
{
    return (float *)(picture->plane[0].data + y * picture->plane[0].stride);
}

/* Stands for the instrument: one row has new data, and the mask says which. */
static void measure(struct frisket_picture *picture, size_t y, float value)
{
    for (size_t x = 0; x < picture->width; x++)
        row_of(picture, y)[x] = value;
    memset(picture->mask.data, 0, picture->mask.stride * picture->mask.rows);
    memset(picture->mask.data + y * picture->mask.stride, 0xff, picture->mask.row_bytes);
}

int main(void)
{
    struct frisket *daemon;
    struct frisket_writer *feed;
    struct frisket_reader *results;
    check(frisket_connect(NULL, &daemon));
    check(frisket_feed_open(daemon, "instrument", NULL, &feed));
    check(frisket_reader_open(daemon, "scaled", FRISKET_NEXT, &results));

    for (uint64_t cycle = 1; cycle <= CYCLES; cycle++) {
        struct frisket_buffer *buffer;
        check(frisket_writer_acquire(feed, TIMEOUT_MS, &buffer));
        size_t y = cycle % buffer->picture.height;
        measure(&buffer->picture, y, (float)cycle);
        buffer->has_mask = 1;
        buffer->tag = cycle;
        check(frisket_writer_commit(feed, buffer));

        struct frisket_frame frame;
        float result;
        do {
            check(frisket_reader_acquire(results, TIMEOUT_MS, &frame));
            result = row_of(&frame.picture, y)[0];
            check(frisket_reader_release(&frame));
        } while (frame.tag != cycle);
        printf("tag %d: %g\n", (int)frame.tag, result);
    }

    frisket_reader_close(results);
    frisket_writer_close(feed);
    frisket_close(daemon);
    return 0;
}
