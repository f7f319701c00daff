/* A pushed frame and its mask, from the commit to the result in the same client, through a real
 * daemon. Writing the frame and the mask is the client's own work, and is timed for neither side.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "tests/bench/contender.h"
#include "tests/bench/live.h"

struct push_case {
    const char *name;
    struct workload_spec spec;
    double target;
    int pause_us; /* before each frame */
};

static const struct push_case cases[] = {
    {"push-10", {"f32", 1920, 1080, .coverage = 0.1}, 4},
    {"push-100", {"f32", 1920, 1080, .coverage = 1}},
    {"push-10-at-60fps", {"f32", 1920, 1080, .coverage = 0.1}, .pause_us = 16000},
};

#ifdef WITH_CUDA
enum {
    WARM_STEPS = 2 * WORKLOAD_FRAMES,
    PAUSED_STEPS = 100
};

struct client {
    struct frisket_writer *feed;
    struct frisket_reader *results;
    const struct workload *workload;
};

/* Buffers come back in turn, and there are as many as frames; so each is filled once. */
static double time_round_trip(struct client *client, size_t step, int pause_us, bool is_checked)
{
    const struct workload *workload = client->workload;
    struct frisket_buffer *buffer = NULL;
    live_check(frisket_writer_acquire(client->feed, 5000, &buffer));
    const struct frisket_picture *picture = &buffer->picture;
    if (step < WORKLOAD_FRAMES)
        memcpy(picture->plane[0].data, workload->frames[step].host, workload->layout.size);
    if (pause_us > 0)
        usleep((useconds_t)pause_us);
    memcpy(picture->mask.data, workload->bit_masks[workload_mask(step)].host,
           picture->mask.stride * picture->mask.rows);
    buffer->has_mask = 1;
    buffer->tag = step;

    struct frisket_frame frame;
    int64_t start_ns = clock_ns();
    live_check(frisket_writer_commit(client->feed, buffer));
    live_check(frisket_reader_acquire(client->results, 5000, &frame));
    double time_us = (double)(clock_ns() - start_ns) / 1000;
    if (frame.tag != step)
        bench_fail("the result of step %zu has the wrong tag", step);
    if (is_checked)
        workload_check(workload, step, frame.picture.plane[0].data, frame.picture.plane[0].stride,
                       "the daemon");
    live_check(frisket_reader_release(&frame));
    return time_us;
}

static double time_daemon(const struct push_case *one, const struct workload *workload,
                          size_t steps)
{
    char config[512];
    snprintf(
        config, sizeof config,
        "{\"cameras\": {\"in\": {\"push\": true, \"format\": \"%s\", \"width\": %u, \"height\": "
        "%u, \"buffers\": %d}}, \"pipelines\": {\"out\": {\"camera\": \"in\", \"mask\": "
        "[{\"type\": \"client\"}], \"ops\": " WORKLOAD_OPS "}}}",
        one->spec.format, one->spec.width, one->spec.height, WORKLOAD_FRAMES);
    struct live_daemon daemon;
    struct client client = {.workload = workload};
    live_start(&daemon, "cuda", config);
    live_check(frisket_feed_open(daemon.connection, "in", NULL, &client.feed));
    live_check(frisket_reader_open(daemon.connection, "out", FRISKET_NEXT, &client.results));
    double times[WARM_STEPS + MOST_STEPS];
    for (size_t step = 0; step < WARM_STEPS + steps; step++)
        times[step] = time_round_trip(&client, step, one->pause_us, step + 2 >= WARM_STEPS + steps);
    frisket_reader_close(client.results);
    frisket_writer_close(client.feed);
    live_stop(&daemon);
    return bench_median(times + WARM_STEPS, steps);
}

static void run_case(const struct push_case *one, const struct engine *gpu)
{
    struct workload workload;
    workload_init(&workload, &one->spec, gpu->allocator);
    size_t steps = one->pause_us > 0 ? PAUSED_STEPS : MOST_STEPS;
    struct contender *peer = copy_contender(&workload);
    double peer_us = contender_latency(peer, steps, one->pause_us);
    double masked = workload.coverage * (double)workload.layout.size;
    bench_report((struct outcome){one->name, time_daemon(one, &workload, steps), peer->name,
                                  peer_us, one->target, link_floor_us(masked, masked)});
    peer->destroy(peer);
    workload_finish(&workload);
}
#endif

void run_push_cases(void)
{
    for (const struct push_case *one = cases; one < cases + COUNT_OF(cases); one++) {
        const char *reason = NULL;
        if (!bench_wants(one->name))
            continue;
        const struct engine *gpu = bench_gpu(&reason);
        if (!gpu)
            bench_skip(one->name, reason);
#ifdef WITH_CUDA
        else
            run_case(one, gpu);
#endif
    }
}
