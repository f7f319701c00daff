/* The staged kernel's own parts: which tasks may start, and when the job is complete.
 * Like every stage they go by crew.h, so a host compiler can run them too. */
#pragma once

#include "gpu/cuda/bus_stages.h"
#include "gpu/cuda/staged_launch.h"

PORTABLE uint32_t *segment_counts(const struct staged_launch *launch)
{
    return (uint32_t *)(launch->counters + 1);
}

/* Waits for this thread's share of what the task needs, a warp for each input. */
PORTABLE bool task_await(const struct staged_launch *launch, struct task task, bool is_fetch,
                         const struct segment_waits *waits)
{
    bool ready = true;
    if (is_fetch && task.fetches_before >= launch->fetches_in_flight) {
        uint32_t due = task.fetches_before - launch->fetches_in_flight + 1;
        EACH_OF_TILE (once, 1)
            ready = counter_await(&launch->counters->fetched, due, false);
    }
    EACH_OF_TILE (place, MAX_STAGE_INPUTS * 32) {
        const uint32_t first = waits->input[place / 32].first;
        for (uint32_t at = place % 32; at < waits->input[place / 32].count; at += 32)
            ready &= counter_await(&segment_counts(launch)[first + at], launch->totals[first + at],
                                   true);
    }
    return ready;
}

/* By one thread, after the whole block has finished the task. Returns whether it was the last. */
PORTABLE bool task_finish(const struct staged_launch *launch, struct task task, bool is_fetch)
{
    if (is_fetch)
        atomic_add(&launch->counters->fetched, 1);
    counter_advance(&segment_counts(launch)[task.segment]);
    return counter_advance(&launch->counters->finished) + 1 >= launch->task_count;
}

/* By the last block. The stream's order keeps the next job from starting before it ends. */
PORTABLE void job_finish(const struct staged_launch *launch)
{
    EACH_OF_TILE (once, 1) {
        fence_system();
        *(volatile unsigned long long *)launch->report = 1ull << 63;
    }
    EACH_OF_TILE (at, staged_counter_words(launch))
        ((uint32_t *)launch->next_counters)[at] = 0;
}
