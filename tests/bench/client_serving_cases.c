/* The CPU time for a frame to reach eight processes, beside GStreamer's shmsink and shmsrc.
 *
 * serve-whole counts everything, and so mostly the one copy of the frame that each side makes.
 * serve leaves that out, to the peer's advantage: of the daemon, all that it costs beyond making
 * the frames for nobody; of the peer, none of the thread that copies them and writes to the
 * readers. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "tests/bench/client_cases.h"

#define READERS 8
#define SETTLE_US 1000000
#define WINDOW_US 500000
#define WINDOWS 5
#define SLOTS 8

struct crowd {
    pid_t server;
    pid_t readers[READERS];
    size_t count;
    const char *copier; /* how the name of the server's copying thread starts; or NULL */
};

struct cost {
    double whole_us;
    double serving_us;
};

static bool read_start(const char *folder, const char *name, char *text, int size)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    bool is_read = file && fgets(text, size, file);
    if (file)
        fclose(file);
    return is_read;
}

static double thread_cpu_us(pid_t process, const char *name)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*", process);
    glob_t threads = {0};
    glob(pattern, 0, NULL, &threads);
    double used_us = -1;
    char text[64];
    for (size_t index = 0; index < threads.gl_pathc; index++)
        if (read_start(threads.gl_pathv[index], "comm", text, sizeof text) &&
            strncmp(text, name, strlen(name)) == 0 &&
            read_start(threads.gl_pathv[index], "schedstat", text, sizeof text))
            used_us = strtod(text, NULL) / 1000;
    globfree(&threads);
    if (used_us < 0)
        bench_fail("cannot read the CPU time of the thread %s", name);
    return used_us;
}

static struct cost used_so_far(const struct crowd *crowd)
{
    double whole_us = live_cpu_us(crowd->server);
    double copying_us = crowd->copier ? thread_cpu_us(crowd->server, crowd->copier) : 0;
    for (size_t index = 0; index < crowd->count; index++) {
        if (waitpid(crowd->readers[index], NULL, WNOHANG) != 0)
            bench_fail("a reader has failed");
        whole_us += live_cpu_us(crowd->readers[index]);
    }
    return (struct cost){whole_us, whole_us - copying_us};
}

/* Ends the readers too. */
static struct cost measure(const struct crowd *crowd)
{
    double whole[WINDOWS];
    double serving[WINDOWS];
    usleep(SETTLE_US);
    for (size_t window = 0; window < WINDOWS; window++) {
        int64_t started_us = clock_us();
        struct cost before = used_so_far(crowd);
        usleep(WINDOW_US);
        double frames = (double)(clock_us() - started_us) * CLIENT_FPS / 1e6;
        struct cost after = used_so_far(crowd);
        whole[window] = (after.whole_us - before.whole_us) / frames;
        serving[window] = (after.serving_us - before.serving_us) / frames;
    }
    /* All at once, since shmsink can fail as readers leave, and the rest would then complain. */
    for (size_t index = 0; index < crowd->count; index++)
        kill(crowd->readers[index], SIGTERM);
    for (size_t index = 0; index < crowd->count; index++)
        live_end(crowd->readers[index]);
    return (struct cost){bench_median(whole, WINDOWS), bench_median(serving, WINDOWS)};
}

/* It fails if it misses a frame, since that would lower the cost. */
static pid_t fork_reader(const struct live_daemon *daemon)
{
    pid_t child = fork();
    if (child < 0)
        bench_fail("cannot start a reader");
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    struct frisket_reader *reader = NULL;
    struct frisket_frame frame;
    if (frisket_reader_open(daemon->connection, "out", FRISKET_NEXT, &reader) == FRISKET_OK)
        while (frisket_reader_acquire(reader, -1, &frame) == FRISKET_OK && frame.missed == 0)
            frisket_reader_release(&frame);
    _exit(1);
}

static double frisket_cost_us(const struct frame_size *size, bool is_whole)
{
    struct live_daemon daemon;
    client_start_bars(&daemon, size, is_whole);
    struct crowd crowd = {.server = daemon.pid};
    double making_us = is_whole ? 0 : measure(&crowd).whole_us;
    while (crowd.count < READERS)
        crowd.readers[crowd.count++] = fork_reader(&daemon);
    struct cost cost = measure(&crowd);
    live_stop(&daemon);
    return MAX(cost.whole_us - making_us, 0.1);
}

static bool has_gstreamer(void)
{
    int status = 0;
    const char *asking[] = {"gst-inspect-1.0", "--exists", "shmsink", NULL};
    return waitpid(live_spawn(asking, -1), &status, 0) > 0 && status == 0;
}

/* Its source repeats one buffer, as the daemon's does. That buffer must not lie in the shared
 * memory, or shmsink confuses the frames and aborts. */
static struct cost gstreamer_cost(const struct frame_size *size)
{
    char folder[] = "/tmp/frisket-bench-XXXXXX";
    if (!mkdtemp(folder))
        bench_fail("cannot make a folder in /tmp");
    char path[64];
    char socket[80];
    char caps[128];
    char memory[32];
    snprintf(path, sizeof path, "%s/shm", folder);
    snprintf(socket, sizeof socket, "socket-path=%s", path);
    snprintf(caps, sizeof caps, "video/x-raw,format=YUY2,width=%u,height=%u,framerate=%d/1",
             size->width, size->height, CLIENT_FPS);
    snprintf(memory, sizeof memory, "shm-size=%u", SLOTS * size->width * size->height * 2);
    /* clang-format off */
    const char *sink[] = {"sh", "-c", "exec \"$@\" 2>/dev/null", "sh", /* it complains as it stops */
                          "gst-launch-1.0", "-q", "videotestsrc", "num-buffers=1", "!",
                          "imagefreeze", "is-live=true", "!", caps, "!",
                          "identity", "drop-allocation=true", "!",
                          "shmsink", socket, memory, "sync=false", "wait-for-connection=false", NULL};
    const char *source[] = {"gst-launch-1.0", "-q", "shmsrc", socket, "is-live=true", "!",
                            "fakesink", "sync=false", "enable-last-sample=false", NULL};
    /* clang-format on */
    struct crowd crowd = {.server = live_spawn(sink, -1), .copier = "imagefreeze"};
    while (access(path, F_OK) != 0) {
        if (waitpid(crowd.server, NULL, WNOHANG) != 0)
            bench_fail("cannot start shmsink");
        usleep(10000);
    }
    while (crowd.count < READERS)
        crowd.readers[crowd.count++] = live_spawn(source, -1);
    struct cost cost = measure(&crowd);
    /* Only after SIGINT does it remove its shared memory. */
    kill(crowd.server, SIGINT);
    waitpid(crowd.server, NULL, 0);
    rmdir(folder);
    return cost;
}

void run_serving_cases(const struct frame_size *size)
{
    bool wants_serving = bench_wants(client_case_name("serve", size));
    bool wants_whole = bench_wants(client_case_name("serve-whole", size));
    if (!wants_serving && !wants_whole)
        return;
    if (!has_gstreamer()) {
        bench_skip(client_case_name("serve", size), "GStreamer's shmsink is not installed");
        bench_skip(client_case_name("serve-whole", size), "GStreamer's shmsink is not installed");
        return;
    }
    struct cost peer = gstreamer_cost(size);
    if (wants_serving)
        bench_report((struct outcome){client_case_name("serve", size), frisket_cost_us(size, false),
                                      "shmsink and shmsrc", peer.serving_us, 2});
    if (wants_whole)
        bench_report((struct outcome){client_case_name("serve-whole", size),
                                      frisket_cost_us(size, true), "shmsink and shmsrc",
                                      peer.whole_us});
}
