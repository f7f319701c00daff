/* A pipeline's jobs that have been submitted and not yet published. The camera's thread's. */
#pragma once

#include "capture/mask/step.h"
#include "gpu/runner.h"
#include "ipc/ring.h"

struct flight {
    uint64_t sequence;
    struct slot_view slot;
    struct runner_job job;
    double coverage;
    bool may_linger; /* see pace.h */
    int64_t started_ns;
    int64_t masked_ns;
    struct mask_readiness readiness;
};

/* They go round the ring of streams, and are published in that order. */
struct flights {
    unsigned first;
    unsigned count;
    struct flight at[MAX_STREAMS]; /* by stream */
};
