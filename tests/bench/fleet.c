#include "tests/bench/fleet.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/headroom.h"
#include "tests/support.h"

#define FRAME_US (1e6 / FLEET_FPS)
#define PROOF_SECONDS 20
#define TRIAL_SECONDS 1
#define CLIMB 1.25

/* These frames clear the rings' slots, and are not counted. */
#define WARM_FRAMES 30

struct member {
    struct fleet *fleet;
    size_t camera;
    size_t frames; /* with the warming ones */
    int64_t start_us;
    pthread_t giver;
    pthread_t taker;
    _Atomic bool has_given_all;
    struct arrival *arrivals;
    size_t arrived;
};

static int64_t due_us(const struct member *member, size_t frame)
{
    return member->start_us + llround((double)frame * FRAME_US);
}

static void note(struct member *member, struct arrival arrival)
{
    if (arrival.due_us >= due_us(member, WARM_FRAMES) && member->arrived < member->frames)
        member->arrivals[member->arrived++] = arrival;
}

static void *give_frames(void *own)
{
    struct member *member = own;
    struct fleet *fleet = member->fleet;
    for (size_t frame = 0; frame < member->frames; frame++) {
        struct timespec due = timespec_from_us(due_us(member, frame));
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        int64_t dequeued_us = clock_us();
        /* By now a driver would have had no buffer for it. */
        if (dequeued_us >= due_us(member, frame + FLEET_BUFFERS))
            continue;
        if (fleet->give(fleet, member->camera, due_us(member, frame)) && !fleet->take)
            note(member, (struct arrival){due_us(member, frame), dequeued_us, clock_us()});
    }
    member->has_given_all = true;
    return NULL;
}

static void *take_results(void *own)
{
    struct member *member = own;
    struct fleet *fleet = member->fleet;
    struct arrival arrival = {0};
    for (bool goes_on = fleet->take;
         goes_on && arrival.due_us < due_us(member, member->frames - 1);) {
        bool is_last_look = member->has_given_all;
        if (fleet->take(fleet, member->camera, &arrival))
            note(member, arrival);
        else
            goes_on = !is_last_look;
    }
    return NULL;
}

static void find_percentiles(double *times, size_t count, double *p50, double *p99)
{
    *p50 = count > 0 ? bench_median(times, count) : INFINITY;
    *p99 = count > 0 ? times[count * 99 / 100] : INFINITY;
}

static struct fleet_result sum_up(const struct member *members, size_t cameras)
{
    struct fleet_result result = {cameras * members->frames};
    double *times = bench_allocate(cameras * members->frames, sizeof *times);
    for (size_t at = 0; at < members->arrived; at++)
        times[at] = (double)(members->arrivals[at].at_us - members->arrivals[at].dequeued_us);
    find_percentiles(times, members->arrived, &result.first_p50_us, &result.first_p99_us);
    for (const struct member *member = members; member < members + cameras; member++) {
        result.drops += member->frames - WARM_FRAMES - member->arrived;
        for (size_t at = 0; at < member->arrived; at++) {
            times[result.frames++] =
                (double)(member->arrivals[at].at_us - member->arrivals[at].due_us);
            result.coverage += member->arrivals[at].coverage;
        }
    }
    result.coverage /= (double)MAX(result.frames, 1);
    find_percentiles(times, result.frames, &result.p50_us, &result.p99_us);
    free(times);
    return result;
}

struct fleet_result fleet_run(struct fleet *fleet, size_t cameras, double seconds)
{
    fleet->grow(fleet, cameras);
    struct member *members = bench_allocate(cameras, sizeof *members);
    int64_t start_us = clock_us() + 10000 + 200 * (int64_t)cameras;
    uint64_t random = 1;
    for (size_t camera = 0; camera < cameras; camera++) {
        struct member *member = &members[camera];
        /* Cameras are not in step with each other. */
        *member = (struct member){fleet, camera, WARM_FRAMES + (size_t)(seconds * FLEET_FPS),
                                  start_us + llround(random_fraction(&random) * FRAME_US)};
        member->arrivals = bench_allocate(member->frames, sizeof *member->arrivals);
        if (pthread_create(&member->taker, NULL, take_results, member) != 0 ||
            pthread_create(&member->giver, NULL, give_frames, member) != 0)
            bench_fail("cannot start a thread");
    }
    for (size_t camera = 0; camera < cameras; camera++) {
        pthread_join(members[camera].giver, NULL);
        pthread_join(members[camera].taker, NULL);
    }
    struct fleet_result result = sum_up(members, cameras);
    for (size_t camera = 0; camera < cameras; camera++)
        free(members[camera].arrivals);
    free(members);
    return result;
}

static bool passes(struct fleet *fleet, size_t cameras, double seconds, struct fleet_result *result)
{
    *result = fleet_run(fleet, cameras, seconds);
    fprintf(stderr, "  %s, %zu cameras for %g s: %llu dropped, p50 %.0f us, p99 %.0f us\n",
            fleet->name, cameras, seconds, (unsigned long long)result->drops, result->p50_us,
            result->p99_us);
    return result->drops == 0 && result->p99_us < FRAME_US;
}

size_t fleet_capacity(struct fleet *fleet, size_t start, struct fleet_result *result)
{
    size_t good = 0;
    size_t bad = fleet->most_cameras + 1;
    for (size_t next = MIN(start, bad - 1); bad - good > MAX(good / 20, 1);) {
        if (passes(fleet, next, TRIAL_SECONDS, result))
            good = next;
        else
            bad = next;
        next = bad > fleet->most_cameras ? MIN((size_t)ceil((double)good * CLIMB), bad - 1)
                                         : (good + bad) / 2;
    }
    while (good > 0 && !passes(fleet, good, PROOF_SECONDS, result))
        good -= divide_up(good, 10);
    return good;
}

size_t fleet_room(size_t camera_bytes)
{
    return MIN(memory_ceiling() / 2 / camera_bytes, FLEET_MOST_CAMERAS);
}
