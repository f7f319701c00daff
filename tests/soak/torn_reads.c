/* torn-reads SOCKET READS: feeds the push camera `cam` frames that are filled with their tag, and
 * reads the pipeline `out` on several threads until they have made that many reads between them.
 * Prints how many were good, how many were reported broken, and how many were torn and yet good. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base.h"
#include "ipc/client/frisket.h"

#define READERS 6
#define PATIENCE_MS 30000

static _Atomic long reads_left;
static _Atomic long good, broken, torn;
static _Atomic int readers_left = READERS;

static void must(int result)
{
    if (result == FRISKET_OK)
        return;
    fprintf(stderr, "%s\n", frisket_error());
    exit(1);
}

static bool rows_hold(const struct frisket_plane *plane, size_t first, size_t end, uint8_t value)
{
    uint8_t differences = 0;
    for (size_t row = first; row < end; row++)
        for (size_t x = 0; x < plane->row_bytes; x++)
            differences |= plane->data[row * plane->stride + x] ^ value;
    return differences == 0;
}

static void *read_frames(void *reader)
{
    for (long left; (left = reads_left--) > 0;) {
        struct frisket_frame frame;
        must(frisket_reader_acquire(reader, PATIENCE_MS, &frame));
        const struct frisket_plane *plane = &frame.picture.plane[0];
        bool is_whole = rows_hold(plane, 0, plane->rows / 2, (uint8_t)frame.tag);
        /* Some reads dawdle halfway, so that the daemon runs out of slots and overtakes them. */
        if (left % 4 == 0)
            sched_yield();
        is_whole &= rows_hold(plane, plane->rows / 2, plane->rows, (uint8_t)frame.tag);
        if (frisket_reader_release(&frame) != FRISKET_OK)
            broken++;
        else if (is_whole)
            good++;
        else
            torn++;
    }
    frisket_reader_close(reader);
    readers_left--;
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    reads_left = strtol(argv[2], NULL, 10);
    struct frisket *daemon = NULL;
    struct frisket_writer *feed = NULL;
    must(frisket_connect(argv[1], &daemon));
    must(frisket_feed_open(daemon, "cam", NULL, &feed));
    pthread_t threads[READERS];
    for (int index = 0; index < READERS; index++) {
        struct frisket_reader *reader = NULL;
        must(
            frisket_reader_open(daemon, "out", index % 2 ? FRISKET_NEXT : FRISKET_LATEST, &reader));
        if (pthread_create(&threads[index], NULL, read_frames, reader) != 0)
            return 1;
    }
    for (uint64_t tag = 1; readers_left > 0; tag++) {
        struct frisket_buffer *buffer = NULL;
        must(frisket_writer_acquire(feed, PATIENCE_MS, &buffer));
        const struct frisket_plane *plane = &buffer->picture.plane[0];
        memset(plane->data, (uint8_t)tag, plane->rows * plane->stride);
        buffer->tag = tag;
        must(frisket_writer_commit(feed, buffer));
    }
    for (int index = 0; index < READERS; index++)
        pthread_join(threads[index], NULL);
    frisket_writer_close(feed);
    frisket_close(daemon);
    printf("%ld %ld %ld\n", good, broken, torn);
    return 0;
}
