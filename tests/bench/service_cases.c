/* The daemon as a service: answering, changing, and doing nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/live.h"

#define CAMERAS 16
#define ROUNDS 401
#define LIMIT_US 1000
#define IDLE_SECONDS 10

/* Long enough to fill the records that `status` takes its percentiles from. */
#define WARM_UP_US 4500000

/* The first is 1080p. Without a GPU the rest are small, so that two cores are not overloaded. */
static void start_cameras(struct live_daemon *daemon)
{
    const char *reason = NULL;
    bool has_gpu = bench_gpu(&reason) != NULL;
    char config[8192];
    FILE *text = fmemopen(config, sizeof config, "w");
    if (!text)
        bench_fail("out of memory");
    fputs("{\"cameras\": {", text);
    for (int index = 0; index < CAMERAS; index++)
        fprintf(text, "%s\"c%d\": {\"pattern\": \"bars\", \"fps\": 60%s}", index ? "," : "", index,
                has_gpu || index == 0 ? "" : ", \"width\": 640, \"height\": 360");
    fputs("}, \"pipelines\": {", text);
    for (int index = 0; index < CAMERAS; index++)
        fprintf(text,
                "%s\"p%d\": {\"camera\": \"c%d\", \"ops\": [{\"op\": \"linear\", \"gain\": 1.1}], "
                "\"mask\": [{\"type\": \"rect\", \"width\": 0.3, \"height\": 0.33}]}",
                index ? "," : "", index, index);
    fputs("}}", text);
    fclose(text);
    live_start(daemon, has_gpu ? "cuda" : "cpu", config);
    usleep(WARM_UP_US);
}

/* From the request to the reply, with pauses as a real client has. */
static void time_calls(const char *name, struct live_daemon *daemon, const char *method,
                       const char *const params[2])
{
    if (!bench_wants(name))
        return;
    double times[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        char *result = NULL;
        usleep(3000);
        int64_t start_ns = clock_ns();
        live_check(frisket_call(daemon->connection, method, params[round % 2], &result));
        times[round] = (double)(clock_ns() - start_ns) / 1000;
        free(result);
    }
    bench_report((struct outcome){name, bench_median(times, ROUNDS), "the limit", LIMIT_US, 1});
}

/* Processor time a second, with a camera that is unplugged and one that awaits its writer. */
static void time_idling(const char *name)
{
    if (!bench_wants(name))
        return;
    const char *reason = NULL;
    struct live_daemon daemon;
    live_start(&daemon, bench_gpu(&reason) ? "cuda" : "cpu",
               "{\"cameras\": {\"absent\": {\"device\": \"/dev/v4l/by-id/absent\"}, \"in\": "
               "{\"push\": true, \"format\": \"gray8\", \"width\": 512, \"height\": 512}}, "
               "\"pipelines\": {\"a\": {\"camera\": \"absent\"}, \"b\": {\"camera\": \"in\"}}}");
    sleep(1);
    double before_us = live_cpu_us(daemon.pid);
    sleep(IDLE_SECONDS);
    bench_report((struct outcome){name, (live_cpu_us(daemon.pid) - before_us) / IDLE_SECONDS,
                                  "0.1% of a core", LIMIT_US, 1});
    live_stop(&daemon);
}

void run_service_cases(void)
{
    static const char *const moves[] = {
        "{\"path\": \"/pipelines/p0/mask/0/x\", \"value\": 0.1, \"persist\": false}",
        "{\"path\": \"/pipelines/p0/mask/0/x\", \"value\": 0.6, \"persist\": false}"};
    if (bench_wants("service-status") || bench_wants("service-mask-change")) {
        struct live_daemon daemon;
        start_cameras(&daemon);
        time_calls("service-status", &daemon, "status", (const char *const[]){NULL, NULL});
        time_calls("service-mask-change", &daemon, "config.set", moves);
        live_stop(&daemon);
    }
    time_idling("service-idle");
}
