/* The whole daemon, with paced cameras and separate readers: how many, how soon, in what memory. */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/live_fleet.h"
#include "tests/bench/script.h"

#define MOTION "\"mask\": [{\"type\": \"motion\"}, {\"type\": \"grow\", \"pixels\": 8}], "
#define MOTION_AND_MEDIAN MOTION "\"ops\": [{\"op\": \"median\"}]"
#define MOTION_AND_BLUR MOTION "\"ops\": [{\"op\": \"box\", \"radius\": 2}]"

/* Less would mean that `motion` has learnt to ignore the repeating frames. */
#define LEAST_MOTION_COVERAGE 0.05

#define LATENCY_SECONDS 5

static const struct workload_spec usual = {"yuyv", 1920, 1080, .coverage = 0.1};

static bool wants_gpu(const char *name)
{
    const char *reason = NULL;
    if (!bench_wants(name))
        return false;
    if (!bench_gpu(&reason))
        bench_skip(name, reason);
    return bench_gpu(&reason) != NULL;
}

static void report_capacity(const char *name, const struct fleet *fleet, size_t cameras,
                            const struct fleet_result *result, double least, double peer)
{
    bench_report_figures(name, (double)cameras >= least,
                         (struct figure[]){{"cameras", (double)cameras},
                                           {"target", least},
                                           {"room_for", (double)fleet->most_cameras},
                                           {"p50_us", result->p50_us},
                                           {"p99_us", result->p99_us},
                                           {"percent_masked", 100 * result->coverage},
                                           {peer > 0 ? "peer_cameras" : NULL, peer},
                                           {NULL}});
}

/* Latency, CPU time and memory, of a daemon that has exactly this many cameras. */
static void run_cost(const char *name, struct live_fleet *live, size_t cameras, double idle_mb)
{
    fleet_run(&live->fleet, cameras, 0);
    double before_us = live_cpu_us(live->daemon.pid);
    struct fleet_result result = fleet_run(&live->fleet, cameras, 2);
    double cpu_us = (live_cpu_us(live->daemon.pid) - before_us) / (double)result.given;
    double used_mb = live_fleet_resident_mb(live) - idle_mb;
    double stated_mb = live_fleet_stated_mb(live);
    live_fleet_check(live);
    bench_report_figures(
        name, used_mb >= 0.95 * stated_mb && used_mb <= 1.05 * stated_mb + 2 * (double)cameras,
        (struct figure[]){{"p50_us", result.first_p50_us},
                          {"cpu_us_a_frame", cpu_us},
                          {"drops", (double)result.drops},
                          {"used_mb", used_mb},
                          {"stated_mb", stated_mb},
                          {"idle_mb", idle_mb},
                          {NULL}});
}

static void run_latency(const char *name, struct live_fleet *live, size_t cameras,
                        double most_p50_us, double most_p99_us)
{
    if (!bench_wants(name))
        return;
    struct fleet_result result = fleet_run(&live->fleet, cameras, LATENCY_SECONDS);
    bool met = result.first_p50_us <= most_p50_us && result.first_p99_us <= most_p99_us;
    bench_report_figures(name, isinf(most_p99_us) ? -1 : met && result.drops == 0,
                         (struct figure[]){{"p50_us", result.first_p50_us},
                                           {"p99_us", result.first_p99_us},
                                           {"drops", (double)result.drops},
                                           {NULL}});
}

/* The other camera always has a job on the GPU, and each takes several milliseconds. */
static void run_beside_heavy(const char *name, struct live_fleet *live)
{
    static const char added[] =
        "{\"patch\": {\"cameras\": {\"heavy\": {\"pattern\": \"scene\", \"format\": \"gray16\", "
        "\"width\": 3840, \"height\": 2160, \"fps\": 240}}, \"pipelines\": {\"heavy\": "
        "{\"camera\": \"heavy\", \"ops\": [{\"op\": \"median\", \"radius\": 7}]}}}}";
    static const char removed[] =
        "{\"patch\": {\"cameras\": {\"heavy\": null}, \"pipelines\": {\"heavy\": null}}}";
    if (!bench_wants(name))
        return;
    struct frisket_reader *reader = NULL;
    struct frisket_frame frame;
    live_check(frisket_call(live->daemon.connection, "config.patch", added, NULL));
    live_check(frisket_reader_open(live->daemon.connection, "heavy", FRISKET_NEXT, &reader));
    live_check(frisket_reader_acquire(reader, 10000, &frame));
    live_check(frisket_reader_release(&frame));
    frisket_reader_close(reader);
    run_latency(name, live, 1, INFINITY, 2000);
    live_check(frisket_call(live->daemon.connection, "config.patch", removed, NULL));
}

static size_t copying_capacity(const struct workload *workload)
{
    size_t cameras = 0;
#ifdef WITH_CUDA
    struct fleet *peer = copy_fleet(workload);
    cameras = fleet_capacity(peer, 60, &(struct fleet_result){0});
    peer->destroy(peer);
#else
    (void)workload;
#endif
    return cameras;
}

/* These share a daemon that grows, since pinning its memory takes longer than they do. */
static void run_point_cases(void)
{
    static const char *const names[] = {
        "cameras",   "end-to-end", "end-to-end-beside-50",   "growth-1",
        "growth-20", "growth-200", "end-to-end-beside-heavy"};
    bool is_wanted = false;
    for (size_t index = 0; index < COUNT_OF(names); index++)
        is_wanted |= wants_gpu(names[index]);
    if (!is_wanted)
        return;
    struct workload workload;
    workload_init(&workload, &usual, &host_allocator);
    size_t peer = bench_wants("cameras") ? copying_capacity(&workload) : 0;
    struct live_fleet *live = live_fleet_create("cuda", (struct live_job){&workload});
    double idle_mb = live_fleet_resident_mb(live);
    if (bench_wants("growth-1"))
        run_cost("growth-1", live, 1, idle_mb);
    run_latency("end-to-end", live, 1, 220, 500);
    if (bench_wants("growth-20"))
        run_cost("growth-20", live, 20, idle_mb);
    run_latency("end-to-end-beside-50", live, 51, INFINITY, 2000);
    if (bench_wants("growth-200"))
        run_cost("growth-200", live, 200, idle_mb);
    run_beside_heavy("end-to-end-beside-heavy", live);
    if (bench_wants("cameras")) {
        struct fleet_result result;
        size_t cameras = fleet_capacity(&live->fleet, 200, &result);
        live_fleet_check(live);
        report_capacity("cameras", &live->fleet, cameras, &result, fmax(200, 2.5 * (double)peer),
                        (double)peer);
    }
    live->fleet.destroy(&live->fleet);
    workload_finish(&workload);
}

static void run_size_cases(void)
{
    static const struct {
        const char *name;
        uint32_t width, height;
    } sizes[] = {{"growth-480p", 640, 480}, {"growth-4k", 3840, 2160}, {"growth-8k", 7680, 4320}};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        if (!wants_gpu(sizes[index].name))
            continue;
        struct workload workload;
        struct workload_spec spec = usual;
        spec.width = sizes[index].width;
        spec.height = sizes[index].height;
        workload_init(&workload, &spec, &host_allocator);
        struct live_fleet *live = live_fleet_create("cuda", (struct live_job){&workload});
        run_cost(sizes[index].name, live, 1, live_fleet_resident_mb(live));
        live->fleet.destroy(&live->fleet);
        workload_finish(&workload);
    }
}

static void run_motion_capacity(const char *name, struct live_fleet *live, double least,
                                double peer)
{
    struct fleet_result result;
    size_t cameras = fleet_capacity(&live->fleet, (size_t)ceil(least), &result);
    if (cameras > 0 && result.coverage < LEAST_MOTION_COVERAGE)
        bench_fail("%s masks only %.1f%%", name, 100 * result.coverage);
    report_capacity(name, &live->fleet, cameras, &result, least, peer);
}

static void run_motion_cases(const struct reel *reel)
{
    struct live_fleet *live =
        live_fleet_create("cuda", (struct live_job){NULL, reel, MOTION_AND_MEDIAN});
    run_latency("end-to-end-motion", live, 1, INFINITY, INFINITY);
    if (bench_wants("cameras-motion"))
        run_motion_capacity("cameras-motion", live, 100, 0);
    live->fleet.destroy(&live->fleet);
}

/* The peer is credited with two cores that never idle, and with no cost of delivering frames. */
static void run_cpu_case(const struct reel *reel)
{
    double peer = 2e6 / FLEET_FPS / reel_time_peer(reel, "tests/bench/op_peers.py", "motion-blur");
    cpu_set_t all;
    cpu_set_t two;
    CPU_ZERO(&two);
    sched_getaffinity(0, sizeof all, &all);
    /* Neighbouring numbers are often one core's two threads. */
    int stride = CPU_COUNT(&all) >= 4 ? 2 : 1;
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE && CPU_COUNT(&two) < 2; cpu++)
        if (CPU_ISSET(cpu, &all) && seen++ % stride == 0)
            CPU_SET(cpu, &two);
    sched_setaffinity(0, sizeof two, &two);
    struct live_fleet *live =
        live_fleet_create("cpu", (struct live_job){NULL, reel, MOTION_AND_BLUR});
    sched_setaffinity(0, sizeof all, &all);
    run_motion_capacity("cpu-cameras", live, 2 * peer, peer);
    live->fleet.destroy(&live->fleet);
}

void run_scale_cases(void)
{
    run_point_cases();
    run_size_cases();
    bool wants_motion = wants_gpu("end-to-end-motion");
    wants_motion |= wants_gpu("cameras-motion");
    bool wants_cpu = bench_wants("cpu-cameras") && script_offers_opencv("cpu-cameras");
    struct reel reel = {0};
    if (wants_motion || wants_cpu)
        reel_change(&reel, (struct image_shape){format_find("yuyv"), 1920, 1080});
    if (wants_motion)
        run_motion_cases(&reel);
    if (wants_cpu)
        run_cpu_case(&reel);
    reel_finish(&reel);
}
