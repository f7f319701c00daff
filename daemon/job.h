/* One frame through one pipeline: mask, submit, publish. Part of the frame path; see flow.h. */
#pragma once

#include "daemon/flow.h"

enum start_result {
    JOB_STARTED,
    JOB_SKIPPED,
    JOB_MUST_WAIT, /* for the pipeline's earlier jobs */
    JOB_AWAITS_MASK
};

struct job_request {
    struct pipeline *pipeline;
    struct held_frame *held;
    bool can_wait;        /* for a mask */
    int64_t *deadline_us; /* lowered to when an awaited mask will be late */
};

enum start_result job_start(struct flow *flow, struct job_request request);

/* Waits for the pipeline's oldest job, which is of this frame, and publishes it. */
void job_finish(struct flow *flow, struct pipeline *pipeline, struct held_frame *held);

/* NULL if it has none. */
static inline struct flight *oldest_flight(const struct pipeline *pipeline)
{
    struct flights *flights = &pipeline_track(pipeline)->flights;
    return flights->count > 0 ? &flights->at[flights->first] : NULL;
}
