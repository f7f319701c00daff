/* Prints a line for each of a pipeline's frames, through changes of size and restarts.
 *
 *     read_frames PIPELINE [COUNT]
 */
#include <frisket.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static double mean_byte(const struct frisket_plane *plane)
{
    uint64_t sum = 0;
    for (size_t y = 0; y < plane->rows; y++)
        for (size_t x = 0; x < plane->row_bytes; x++)
            sum += plane->data[y * plane->stride + x];
    return (double)sum / (double)(plane->rows * plane->row_bytes);
}

int main(int argc, char **argv)
{
    struct frisket *daemon = NULL;
    struct frisket_reader *reader = NULL;
    if (argc < 2 || frisket_connect(NULL, &daemon) != FRISKET_OK ||
        frisket_reader_open(daemon, argv[1], FRISKET_LATEST, &reader) != FRISKET_OK) {
        fprintf(stderr, "%s\n", argc < 2 ? "usage: read_frames PIPELINE [COUNT]" : frisket_error());
        frisket_close(daemon);
        return 1;
    }

    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : -1; left != 0;) {
        struct frisket_frame frame;
        int result = frisket_reader_acquire(reader, 5000, &frame);
        if (result == FRISKET_NOT_FOUND)
            break;
        if (result != FRISKET_OK) {
            fprintf(stderr, "%s\n", frisket_error());
            continue;
        }
        double mean = mean_byte(&frame.picture.plane[0]);

        /* Only the release tells that the pixels were one whole frame. */
        if (frisket_reader_release(&frame) != FRISKET_OK)
            continue;
        printf("frame %" PRIu64 ": %ux%u %s, mean %.1f\n", frame.sequence, frame.picture.width,
               frame.picture.height, frame.picture.format, mean);
        fflush(stdout);
        left--;
    }

    frisket_reader_close(reader);
    frisket_close(daemon);
    return 0;
}
