/* `frisketctl cat` into a pipe, beside cat(1) of the same frames in a cached file.
 * The frames are in the ring before the clock starts, so that the camera's rate plays no part. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/json.h"
#include "core/clock.h"
#include "tests/bench/client_cases.h"

#define FRAMES 24
#define WARM_FRAMES 4
#define ROUNDS 7

struct rig {
    struct live_daemon daemon;
    struct frisket_writer *feed;
    struct frisket_reader *witness;
    size_t frame_bytes;
    uint8_t *received; /* one frame */
    char file[64];
};

static size_t count_readers(const struct rig *rig)
{
    char *text = NULL;
    live_check(frisket_call(rig->daemon.connection, "status", NULL, &text));
    cJSON *status = cJSON_Parse(text);
    int count =
        cJSON_GetArraySize(json_get(json_get(json_get(status, "pipelines"), "out"), "readers"));
    cJSON_Delete(status);
    free(text);
    return (size_t)count;
}

static void await_readers(const struct rig *rig, size_t count)
{
    for (int64_t deadline_us = clock_us() + 10000000; count_readers(rig) != count; usleep(1000))
        if (clock_us() > deadline_us)
            bench_fail("frisketctl cat did not start, or did not end");
}

static void publish_frames(struct rig *rig)
{
    for (int number = 0; number < FRAMES; number++) {
        struct frisket_buffer *buffer = NULL;
        struct frisket_frame frame;
        live_check(frisket_writer_acquire(rig->feed, 5000, &buffer));
        memset(buffer->picture.plane[0].data, number, rig->frame_bytes);
        live_check(frisket_writer_commit(rig->feed, buffer));
        live_check(frisket_reader_acquire(rig->witness, 5000, &frame));
        live_check(frisket_reader_release(&frame));
    }
}

static void write_file(struct rig *rig)
{
    snprintf(rig->file, sizeof rig->file, "%s/frames", rig->daemon.folder);
    FILE *file = fopen(rig->file, "we");
    for (int number = 0; file && number < FRAMES; number++)
        fwrite(memset(rig->received, number, rig->frame_bytes), rig->frame_bytes, 1, file);
    if (!file || fflush(file) != 0 || fsync(fileno(file)) != 0 || fclose(file) != 0)
        bench_fail("cannot write %s", rig->file);
}

/* Reads frame by frame, as FFmpeg does. Returns the time for one. */
static double drain(const struct rig *rig, int input)
{
    int64_t started_ns = 0;
    for (int number = 0; number < FRAMES; number++) {
        if (number == WARM_FRAMES)
            started_ns = clock_ns();
        for (size_t done = 0; done < rig->frame_bytes;) {
            ssize_t length = read(input, rig->received + done, rig->frame_bytes - done);
            if (length <= 0)
                bench_fail("the pipe ended early");
            done += (size_t)length;
        }
        if (rig->received[0] != number || rig->received[rig->frame_bytes - 1] != number)
            bench_fail("frame %d came wrong through the pipe", number);
    }
    return (double)(clock_ns() - started_ns) / 1000 / (FRAMES - WARM_FRAMES);
}

static double time_pipe(struct rig *rig, bool is_frisket)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        bench_fail("cannot make a pipe");
    const char *ours[] = {bench_built_path("frisketctl"),
                          "--socket",
                          live_socket(&rig->daemon),
                          "cat",
                          "out",
                          "--raw",
                          NULL};
    pid_t child = live_spawn(is_frisket ? ours : (const char *[]){"cat", rig->file, NULL}, ends[1]);
    close(ends[1]);
    if (is_frisket) {
        await_readers(rig, 2);
        publish_frames(rig);
    }
    double frame_us = drain(rig, ends[0]);
    live_end(child);
    close(ends[0]);
    await_readers(rig, 1);
    return frame_us;
}

void run_pipe_cases(const struct frame_size *size)
{
    if (!bench_wants(client_case_name("cat", size)))
        return;
    char config[512];
    snprintf(config, sizeof config,
             "{\"cameras\": {\"in\": {\"push\": true, \"format\": \"yuyv\", \"width\": %u, "
             "\"height\": %u}}, \"pipelines\": {\"out\": {\"camera\": \"in\", \"slots\": %d}}}",
             size->width, size->height, FRAMES + 2);
    struct rig rig = {.frame_bytes = (size_t)size->width * size->height * 2};
    rig.received = malloc(rig.frame_bytes);
    if (!rig.received)
        bench_fail("out of memory");
    live_start(&rig.daemon, "cpu", config);
    live_check(frisket_feed_open(rig.daemon.connection, "in", NULL, &rig.feed));
    live_check(frisket_reader_open(rig.daemon.connection, "out", FRISKET_NEXT, &rig.witness));
    write_file(&rig);
    double ours[ROUNDS];
    double theirs[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        ours[round] = time_pipe(&rig, true);
        theirs[round] = time_pipe(&rig, false);
    }
    bench_report((struct outcome){client_case_name("cat", size), bench_median(ours, ROUNDS),
                                  "cat of a cached file", bench_median(theirs, ROUNDS), 1});
    unlink(rig.file);
    frisket_reader_close(rig.witness);
    frisket_writer_close(rig.feed);
    live_stop(&rig.daemon);
    free(rig.received);
}
