/* A fleet of push cameras in a real daemon, with a reader on each camera's pipeline. */
#pragma once

#include "tests/bench/fleet.h"
#include "tests/bench/live.h"
#include "tests/bench/reel.h"

/* Each buffer is filled once, as a camera's hardware would fill it at no cost to the host. */
struct live_job {
    const struct workload *workload; /* the frames and masks, for WORKLOAD_OPS; or else */
    const struct reel *reel;         /* the frames for `pipeline` */
    const char *pipeline;            /* its members but `camera`, as JSON */
};

struct live_camera {
    struct frisket_writer *feed;
    struct frisket_reader *results;
};

struct live_fleet {
    struct fleet fleet;
    struct live_job job;
    struct live_daemon daemon;
    size_t count;
    bool checks; /* each result of the first camera, which is slow */
    struct live_camera cameras[FLEET_MOST_CAMERAS];
};

struct live_fleet *live_fleet_create(const char *engine, struct live_job job);

/* The first camera's results are as they should be, or the run ends. */
void live_fleet_check(struct live_fleet *live);

/* The daemon's resident memory, and what `frisketd --check` says of its config. */
double live_fleet_resident_mb(const struct live_fleet *live);
double live_fleet_stated_mb(const struct live_fleet *live);

/* Adds to the daemon. Each camera has one pipeline of its own name, "cN". */
void live_fleet_add_pipeline(struct live_fleet *live, size_t camera, const char *name);
