/* The staged kernel's own parts: which tasks may start, and the two stages that cross the bus.
 * Like every stage they go by crew.h, so a host compiler can run them too. */
#pragma once

#include "gpu/cuda/portable.h"
#include "gpu/cuda/staged_launch.h"
#include "gpu/stages/pack.h"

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

PORTABLE void hide_row(const struct work *work, const struct device_cover *cover, int row,
                       uint8_t *packed)
{
    const struct plane_args *plane = &work->stage->args.plane;
    const uint32_t y = (uint32_t)row * plane->unit.unit_height;
    const uint8_t *hidden = cover->hidden + (size_t)y * cover->row_bytes;
    EACH (unit, plane_units(work)) {
        const uint32_t x = (uint32_t)(work->left + unit) * plane->unit.unit_width;
        for (int place = 0; hidden[x / 8] >> x % 8 & 1 && place < plane->unit.unit_samples; place++)
            put(packed, unit * plane->unit.unit_samples + place, plane->type,
                cover_value(cover, x, y, plane->unit.channel[place]), 65535);
    }
    row_sync();
}

PORTABLE void fetch_row(const struct work *work, const struct device_cover *cover, int y)
{
    const uint8_t *start = work->frame->input + row_offset(work, y);
    const unsigned skew = (uintptr_t)start % sizeof(struct chunk);
    const int bytes = tile_row_bytes(work);
    const int chunks = (bytes + 15) / 16;
    const bool is_plain = work->stage->args.plane.views == 1;
    struct chunk *image = (struct chunk *)view_at(&work->stage->out[0], work->left, y);
    struct chunk *packed =
        is_plain && !cover->hidden ? image : (struct chunk *)scratch_array(work, 0);
    /* Only aligned chunks with some of the row in them are touched, so it stays inside the pages.
     */
    EACH (at, chunks) {
        struct chunk low = chunk_fetch(start - skew + 16 * at);
        struct chunk high = low;
        if (skew > 0 && 16 * (at + 1) - (int)skew < bytes)
            high = chunk_fetch(start - skew + 16 * (at + 1));
        packed[at] = skew > 0 ? chunk_join(low, high, skew) : low;
    }
    row_sync();
    if (cover->hidden)
        hide_row(work, cover, y, (uint8_t *)packed);
    if (!is_plain)
        unpack_row(work, y, (const uint8_t *)packed);
    else if (cover->hidden)
        EACH (at, chunks)
            image[at] = packed[at];
}

PORTABLE void store_row(const struct work *work, int y)
{
    uint8_t *packed = (uint8_t *)scratch_array(work, work->stage->args.plane.views);
    const int bytes = tile_row_bytes(work);
    const int chunks = (bytes + 15) / 16;
    pack_row(work, y, packed);
    /* The rest of the last chunk is padding in the output, and must not be another task's pixels.
     */
    EACH (at, 16 * chunks - bytes)
        packed[bytes + at] = 0;
    row_sync();
    EACH (at, chunks)
        chunk_store(work->frame->output + row_offset(work, y) + 16 * at,
                    ((const struct chunk *)packed)[at]);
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
