/* One reader of a paced camera: how soon it wakes, and what Python adds to its cost. */
#include "tests/bench/client_cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "tests/bench/script.h"

#define WAKE_TARGET_US 50
#define PYTHON_TARGET_US 20
#define WARM_FRAMES 20
#define TIMED_FRAMES 180

static const struct frame_size sizes[] = {
    {"480p", 640, 480}, {"1080p", 1920, 1080}, {"4k", 3840, 2160}};

struct reading {
    double wake_us; /* from publication to the return of acquire */
    double cpu_us;  /* for one acquire and release */
};

const char *client_case_name(const char *group, const struct frame_size *size)
{
    static char name[64];
    snprintf(name, sizeof name, "%s-%s", group, size->name);
    return name;
}

void client_start_bars(struct live_daemon *daemon, const struct frame_size *size, bool is_whole)
{
    char config[512];
    snprintf(config, sizeof config,
             "{\"cameras\": {\"in\": {\"pattern\": \"bars\", \"width\": %u, \"height\": %u, "
             "\"fps\": %d}}, \"pipelines\": {\"out\": {\"camera\": \"in\"%s}}}",
             size->width, size->height, CLIENT_FPS,
             is_whole ? ""
                      : ", \"mask\": [{\"type\": \"rect\", \"units\": \"px\", \"x\": 0, \"y\": 0, "
                        "\"width\": 32, \"height\": 2}]");
    live_start(daemon, "cpu", config);
}

static double thread_cpu_us(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

static struct reading read_in_c(const struct live_daemon *daemon, const struct frame_size *size)
{
    struct frisket_reader *reader = NULL;
    live_check(frisket_reader_open(daemon->connection, "out", FRISKET_LATEST, &reader));
    double wakes[WARM_FRAMES + TIMED_FRAMES];
    double costs[WARM_FRAMES + TIMED_FRAMES];
    for (size_t index = 0; index < COUNT_OF(wakes); index++) {
        struct frisket_frame frame;
        double before_us = thread_cpu_us();
        live_check(frisket_reader_acquire(reader, 5000, &frame));
        wakes[index] = (double)(clock_us() - frame.published_us);
        live_check(frisket_reader_release(&frame));
        costs[index] = thread_cpu_us() - before_us;
        if (frame.picture.width != size->width)
            bench_fail("a reader got a frame of the wrong size");
    }
    frisket_reader_close(reader);
    return (struct reading){bench_median(wakes + WARM_FRAMES, TIMED_FRAMES),
                            bench_median(costs + WARM_FRAMES, TIMED_FRAMES)};
}

/* A busy C reader costs next to nothing, so there all of Python's cost counts as added. */
static void report_python(const struct live_daemon *daemon, const struct frame_size *size,
                          const struct reading *in_c)
{
    char counts[2][16];
    snprintf(counts[0], sizeof counts[0], "%d", WARM_FRAMES);
    snprintf(counts[1], sizeof counts[1], "%d", TIMED_FRAMES);
    setenv("FRISKET_LIBRARY", bench_built_path("libfrisket.so"), true);
    cJSON *medians = script_run((const char *[]){"tests/bench/python_reader.py",
                                                 live_socket(daemon), counts[0], counts[1], NULL});
    double added_us = cJSON_GetNumberValue(json_get(medians, "paced")) - in_c->cpu_us;
    double busy_us = cJSON_GetNumberValue(json_get(medians, "busy"));
    bench_report((struct outcome){client_case_name("python", size), MAX(added_us, 0.1),
                                  "the target", PYTHON_TARGET_US, 1});
    bench_report((struct outcome){client_case_name("python-busy", size), busy_us, "the target",
                                  PYTHON_TARGET_US, 1});
    cJSON_Delete(medians);
}

static void run_reading_cases(const struct frame_size *size)
{
    bool wants_python = bench_wants(client_case_name("python", size)) ||
                        bench_wants(client_case_name("python-busy", size));
    if (!wants_python && !bench_wants(client_case_name("wake", size)))
        return;
    struct live_daemon daemon;
    client_start_bars(&daemon, size, true);
    struct reading in_c = read_in_c(&daemon, size);
    bench_report((struct outcome){client_case_name("wake", size), in_c.wake_us, "the target",
                                  WAKE_TARGET_US, 1});
    if (wants_python && script_offers_opencv(client_case_name("python", size)))
        report_python(&daemon, size, &in_c);
    live_stop(&daemon);
}

void run_client_cases(void)
{
    for (const struct frame_size *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        run_reading_cases(size);
        run_serving_cases(size);
        run_pipe_cases(size);
    }
}
