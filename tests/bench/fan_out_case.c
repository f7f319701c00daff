/* One unpaced camera and eight pipelines: the daemon's rate with 64 readers, and with 8. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>

#include "core/clock.h"
#include "tests/bench/live_fleet.h"

enum {
    PIPELINES = 8,
    READERS = 64,
    ROUNDS = 5,
    ROUND_US = 300000
};

struct listener {
    struct frisket_reader *reader;
    pthread_t thread;
    _Atomic bool must_stop;
    uint64_t frames;
    uint64_t missed;
};

static void *listen_until_stopped(void *own)
{
    struct listener *listener = own;
    while (!listener->must_stop) {
        struct frisket_frame frame;
        if (frisket_reader_acquire(listener->reader, 20, &frame) != FRISKET_OK)
            continue;
        listener->frames++;
        listener->missed += frame.missed;
        frisket_reader_release(&frame);
    }
    return NULL;
}

static void name_pipeline(size_t index, char *name, size_t size)
{
    snprintf(name, size, index % PIPELINES == 0 ? "c0" : "p%zu", index % PIPELINES);
}

/* Microseconds a camera frame. A buffer comes back only once every pipeline has published it. */
static double time_round(struct live_fleet *live, size_t readers, double *percent_missed)
{
    struct listener listeners[READERS] = {0};
    for (size_t index = 0; index < readers; index++) {
        char name[16];
        name_pipeline(index, name, sizeof name);
        live_check(frisket_reader_open(live->daemon.connection, name, FRISKET_NEXT,
                                       &listeners[index].reader));
        if (pthread_create(&listeners[index].thread, NULL, listen_until_stopped,
                           &listeners[index]) != 0)
            bench_fail("cannot start a thread");
    }
    struct pollfd room = {frisket_writer_fd(live->cameras[0].feed), POLLIN, 0};
    int64_t start_us = clock_us();
    size_t frames = 0;
    while (clock_us() < start_us + ROUND_US && poll(&room, 1, 5000) > 0)
        frames += live->fleet.give(&live->fleet, 0, 0);
    double period_us = (double)(clock_us() - start_us) / (double)(frames - FLEET_BUFFERS);
    double missed = 0;
    double taken = 0;
    for (size_t index = 0; index < readers; index++)
        listeners[index].must_stop = true;
    for (size_t index = 0; index < readers; index++) {
        pthread_join(listeners[index].thread, NULL);
        frisket_reader_close(listeners[index].reader);
        missed += (double)listeners[index].missed;
        taken += (double)listeners[index].frames;
    }
    *percent_missed = 100 * missed / (missed + taken);
    return period_us;
}

void run_fan_out_case(void)
{
    const char *reason = NULL;
    if (!bench_wants("fan-out"))
        return;
    if (!bench_gpu(&reason)) {
        bench_skip("fan-out", reason);
        return;
    }
    struct workload workload;
    workload_init(&workload, &(struct workload_spec){"yuyv", 1920, 1080, .coverage = 0.1},
                  &host_allocator);
    struct live_fleet *live = live_fleet_create("cuda", (struct live_job){&workload});
    live->fleet.grow(&live->fleet, 1);
    live_fleet_check(live);
    frisket_reader_close(live->cameras[0].results);
    live->cameras[0].results = NULL;
    for (size_t index = 1; index < PIPELINES; index++) {
        char name[16];
        name_pipeline(index, name, sizeof name);
        live_fleet_add_pipeline(live, 0, name);
    }
    double few[ROUNDS];
    double many[ROUNDS];
    double missed[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        few[round] = time_round(live, PIPELINES, &missed[round]);
        many[round] = time_round(live, READERS, &missed[round]);
    }
    double few_fps = 1e6 / bench_median(few, ROUNDS);
    double many_fps = 1e6 / bench_median(many, ROUNDS);
    bench_report_figures("fan-out", many_fps >= 0.9 * few_fps,
                         (struct figure[]){{"fps", many_fps},
                                           {"fps_with_8_readers", few_fps},
                                           {"percent_missed", bench_median(missed, ROUNDS)},
                                           {NULL}});
    live->fleet.destroy(&live->fleet);
    workload_finish(&workload);
}
