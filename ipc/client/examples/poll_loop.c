/* One thread that follows a pipeline's frames and the daemon's events, with poll().
 * It ends when the daemon does.
 *
 *     poll_loop PIPELINE
 */
#include <frisket.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static void print_frames(struct frisket_reader *reader)
{
    struct frisket_frame frame;
    while (frisket_reader_acquire(reader, 0, &frame) == FRISKET_OK) {
        printf("frame %" PRIu64 ", after missing %" PRIu64 "\n", frame.sequence, frame.missed);
        frisket_reader_release(&frame);
    }
}

static int print_events(struct frisket *daemon)
{
    char *event;
    int result;
    while ((result = frisket_next_event(daemon, 0, &event)) == FRISKET_OK) {
        puts(event);
        free(event);
    }
    return result;
}

int main(int argc, char **argv)
{
    struct frisket *daemon = NULL;
    struct frisket_reader *reader = NULL;
    if (argc != 2 || frisket_connect(NULL, &daemon) != FRISKET_OK ||
        frisket_call(daemon, "subscribe", "{\"events\": [\"config\"]}", NULL) != FRISKET_OK ||
        frisket_reader_open(daemon, argv[1], FRISKET_NEXT, &reader) != FRISKET_OK) {
        fprintf(stderr, "%s\n", argc != 2 ? "usage: poll_loop PIPELINE" : frisket_error());
        frisket_close(daemon);
        return 1;
    }

    while (print_events(daemon) != FRISKET_NO_DAEMON) {
        print_frames(reader);
        fflush(stdout);
        struct pollfd news[] = {{frisket_fd(daemon), POLLIN, 0},
                                {frisket_reader_fd(reader), POLLIN, 0}};
        poll(news, 2, -1);
    }

    frisket_reader_close(reader);
    frisket_close(daemon);
    return 0;
}
