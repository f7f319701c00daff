/* The first frame after the daemon is ready, which must find every kernel loaded. */
#include <stdio.h>

#include "core/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/live.h"

#define LIMIT_US 1000

static void run_case(const char *name, const char *op)
{
    const char *reason = NULL;
    if (!bench_wants(name))
        return;
    if (!bench_gpu(&reason)) {
        bench_skip(name, reason);
        return;
    }
    char config[512];
    snprintf(config, sizeof config,
             "{\"cameras\": {\"in\": {\"push\": true, \"format\": \"gray8\", \"width\": 512, "
             "\"height\": 512}}, \"pipelines\": {\"out\": {\"camera\": \"in\", \"ops\": [{\"op\": "
             "\"%s\"}]}}}",
             op);
    struct live_daemon daemon;
    struct frisket_writer *feed = NULL;
    struct frisket_reader *results = NULL;
    struct frisket_buffer *buffer = NULL;
    struct frisket_frame frame;
    live_start(&daemon, "cuda", config);
    live_check(frisket_feed_open(daemon.connection, "in", NULL, &feed));
    live_check(frisket_reader_open(daemon.connection, "out", FRISKET_NEXT, &results));
    live_check(frisket_writer_acquire(feed, 5000, &buffer));
    int64_t start_ns = clock_ns();
    live_check(frisket_writer_commit(feed, buffer));
    live_check(frisket_reader_acquire(results, 5000, &frame));
    bench_report(
        (struct outcome){name, (double)(clock_ns() - start_ns) / 1000, "the limit", LIMIT_US, 1});
    live_check(frisket_reader_release(&frame));
    frisket_reader_close(results);
    frisket_writer_close(feed);
    live_stop(&daemon);
}

void run_startup_cases(void)
{
    run_case("first-frame-box", "box");
    run_case("first-frame-median", "median");
}
