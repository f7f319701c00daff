/* The frame path of one camera: which frames it holds, and which job comes next. It allocates
 * nothing and copies no pixel. Whoever holds the camera's frame lock may use it.
 *
 * Each pipeline works through the held frames at its own pace, so one that is slow, or waits for a
 * client's mask, delays no other. */
#pragma once

#include "daemon/lineup.h"
#include "daemon/observer.h"

struct held_frame {
    uint64_t sequence;
    struct frame frame;
    int64_t dequeued_us;
    int64_t time_us;         /* since the source's first frame */
    unsigned jobs;           /* in flight */
    unsigned lingering_jobs; /* those of them that may be long */
};

struct flow {
    const struct engine *engine;
    const struct observer *observer;
    bool is_batch;
    int wake_fd;           /* an eventfd that the camera's thread waits on */
    struct source *source; /* NULL while it is closed */
    struct lineup *lineup;
    _Atomic uint64_t generation;

    uint64_t next;     /* the sequence of the next frame to come */
    uint64_t measured; /* 1 + the frame that the cover's colours are from, or 0 */
    bool has_epoch;
    int64_t epoch_us; /* of the source's first frame */
    unsigned held_count;
    struct held_frame held[MAX_BUFFERS]; /* the oldest first */

    /* For the watchdog: when the oldest job in flight began, or 0. */
    _Atomic int64_t oldest_job_ns;
};

/* Whether the thread must not wait for one pipeline's job, since it has others to serve. */
static inline bool flow_is_shared(const struct flow *flow)
{
    return flow->lineup->count > 1 && !flow->is_batch;
}

bool flow_is_full(const struct flow *flow);
bool flow_is_empty(const struct flow *flow);

/* Takes a frame from the source. There must be room. */
enum source_result flow_take(struct flow *flow, struct error *error);

/* Starts the jobs that can start, and publishes those that are done. It lowers *deadline_us to
 * when a mask that is awaited will be late. With `needs_buffer`, the oldest frame waits no more.
 * Returns whether anything happened. */
bool flow_advance(struct flow *flow, bool needs_buffer, int64_t *deadline_us);

/* Publishes a job, having waited for it if that holds up no other. Otherwise it returns false, and
 * lowers *deadline_us to when the jobs are to be looked at again. */
bool flow_finish_job(struct flow *flow, int64_t *deadline_us);
void flow_finish_all_jobs(struct flow *flow);

/* Before the source is closed: finishes the jobs, and gives up the frames that still wait. */
void flow_abandon(struct flow *flow);

/* Pauses the pipelines that are not in the next lineup. Returns whether any still has a job. */
bool flow_retire(struct flow *flow, const struct lineup *next);

/* None of the pipelines that it replaces may have a job left. */
void flow_set_lineup(struct flow *flow, struct lineup *lineup);
