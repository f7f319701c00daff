/* Many paced cameras, each with a thread that gives frames and one that takes the results, and the
 * test that they are held to: no drop, and a p99 under one frame time. */
#pragma once

#include "tests/bench/workload.h"

#define FLEET_FPS 60
#define FLEET_MOST_CAMERAS 1000
#define FLEET_BUFFERS 6

struct arrival {
    int64_t due_us;
    int64_t dequeued_us;
    int64_t at_us;
    double coverage;
};

/* One way of running cameras. Functions for different cameras are called at once. */
struct fleet {
    const char *name;
    size_t most_cameras; /* that fit in memory */

    /* Makes sure that there are this many. Those that are given no frames idle. */
    void (*grow)(struct fleet *fleet, size_t cameras);

    /* Hands over a frame that was captured at `due_us`. False if it had to be dropped. */
    bool (*give)(struct fleet *fleet, size_t camera, int64_t due_us);

    /* Optional: waits briefly for the next result. Without it, give() returns with the result. */
    bool (*take)(struct fleet *fleet, size_t camera, struct arrival *arrival);
    void (*destroy)(struct fleet *fleet);
};

struct fleet_result {
    uint64_t given; /* with those that warm the cameras up */
    uint64_t frames;
    uint64_t drops;
    double p50_us, p99_us;             /* from capture, over all cameras */
    double first_p50_us, first_p99_us; /* from dequeue, of the first camera */
    double coverage;
};

struct fleet_result fleet_run(struct fleet *fleet, size_t cameras, double seconds);

/* The most cameras that pass for 20 s; 0 if none does. It climbs from `start` in short trials. */
size_t fleet_capacity(struct fleet *fleet, size_t start, struct fleet_result *result);

/* Copy-everything, with its own buffers and stream for each camera. */
struct fleet *copy_fleet(const struct workload *workload);

/* How many cameras of this size half the host's memory holds. */
size_t fleet_room(size_t camera_bytes);
