/* The staged kernel's arguments.
 *
 * One launch runs a whole graph. Each block takes the next task, waits until the segments that it
 * reads are complete, and runs it. A task waits only for earlier ones, which are already running,
 * so this cannot deadlock; and the first rows are stored while later ones are still being fetched.
 */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cuda/device_cover.h"
#include "gpu/graph/schedule.h"

/* On the device; all 0 when a job starts. The segments' counts of finished tasks follow. */
struct staged_counters {
    uint32_t taken;
    uint32_t finished;
    uint32_t fetched;
    uint32_t unused;
};

struct staged_launch {
    struct stage_frame frame;
    const struct task *tasks;
    const uint32_t *totals;
    uint32_t task_count;
    unsigned long long *report; /* on the host */

    const struct bound_stage *stages;
    const struct segment_waits *waits;
    struct staged_counters *counters;
    struct staged_counters *next_counters; /* which this job clears */
    uint32_t segment_count;
    uint32_t fetches_in_flight; /* more would keep the first from finishing early */
    uint32_t scratch_bytes;
    struct device_cover cover;
};

PORTABLE size_t staged_counter_words(const struct staged_launch *launch)
{
    return sizeof(struct staged_counters) / sizeof(uint32_t) + launch->segment_count;
}

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t staged_launch_start(const struct staged_launch *launch, cudaStream_t stream,
                                int priority);

#ifdef __cplusplus
}
#endif
