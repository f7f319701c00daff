/* Runs the kernels' phases on the host, a thread at a time, where the .cu files put barriers. */
#include <stdlib.h>

#include "gpu/cpu/stages.h"
#include "gpu/cuda/patched_phases.h"
#include "gpu/cuda/point_phases.h"
#include "gpu/cuda/staged_phases.h"
#include "tests/standin/standin.h"

_Atomic uint64_t standin_bytes_fetched;

struct chunk chunk_fetch(const uint8_t *address)
{
    if (standin_check_address(address, sizeof(struct chunk)))
        standin_bytes_fetched += sizeof(struct chunk);
    return chunk_load(address);
}

/* Backwards, since no order is promised. */
#define EACH_THREAD(self, phase)                            \
    for ((self).index = POINT_THREADS; (self).index-- > 0;) \
    phase

static void move(struct point_thread self)
{
    if (self.launch->pass.sample == SAMPLE_U8)
        point_move(self, SAMPLE_U8, self.launch->prefetches);
    else if (self.launch->pass.sample == SAMPLE_U16)
        point_move(self, SAMPLE_U16, self.launch->prefetches);
    else
        point_move(self, SAMPLE_F32, self.launch->prefetches);
}

static void run_point(const void *argument)
{
    const struct point_launch *launch = argument;
    static struct point_block block;
    standin_check_address(launch->report, sizeof *launch->report);
    standin_check_address(launch->tally, sizeof *launch->tally);
    if (launch->batches > 0) {
        standin_check_address(launch->output, 1);
        standin_check_address(launch->stale.flags, 1);
    }
    for (uint32_t index = launch->blocks; index-- > 0;) {
        struct point_thread self = {.launch = launch, .block = &block, .batch = index};
        memset(&block, 0xa5, sizeof block);
        EACH_THREAD(self, point_begin(self));
        for (; self.batch < launch->batches; self.batch += launch->blocks) {
            EACH_THREAD(self, point_fetch(self));
            EACH_THREAD(self, point_list(self));
            EACH_THREAD(self, move(self));
        }
        EACH_THREAD(self, point_report(self));
    }
}

cudaError_t point_launch_start(const struct point_launch *launch, cudaStream_t stream,
                               UNUSED int priority)
{
    return standin_launch(stream, run_point, launch, sizeof *launch);
}

static void run_task(const struct staged_launch *launch, struct task task)
{
    const struct bound_stage *stage = &launch->stages[task.stage];
    /* Exactly a warp's share, or a tile's, so that a sanitizer sees any overrun. */
    size_t bytes = stage->arrays > 0 ? stage->arrays * stage->array_bytes : launch->scratch_bytes;
    if (stage->arrays * stage->array_bytes * CREW_ROWS > launch->scratch_bytes ||
        launch->scratch_bytes > 47 << 10)
        abort();
    struct work work = {stage,
                        &launch->frame,
                        task.left,
                        task.right,
                        task.top,
                        task.bottom,
                        memset(malloc(bytes + 1), 0xff, bytes)};
    for (int y = work.top; stage->kind == STAGE_fetch && y < work.bottom; y++)
        fetch_row(&work, &launch->cover, y, launch->frame.input + row_offset(&work, y), false);
    for (int y = work.top; stage->kind == STAGE_store && y < work.bottom; y++)
        store_row(&work, y);
    if (stage_function_for(work.stage->kind))
        stage_function_for(work.stage->kind)(&work);
    free(work.scratch);
}

/* Of the tasks that a GPU could be holding, always runs the latest that may start. */
static void run_staged(const void *argument)
{
    enum {
        RESIDENT = 50
    };
    const struct staged_launch *launch = argument;
    uint32_t held[RESIDENT];
    size_t count = 0;
    bool is_last = launch->task_count == 0;
    standin_check_address(launch->report, sizeof *launch->report);
    standin_check_address(launch->counters, sizeof *launch->counters);
    while (!is_last) {
        while (count < RESIDENT && launch->counters->taken < launch->task_count)
            held[count++] = launch->counters->taken++;
        struct task task;
        bool is_fetch = false;
        size_t at = count;
        do {
            if (at-- == 0)
                abort(); /* a deadlock */
            task = launch->tasks[held[at]];
            is_fetch = launch->stages[task.stage].kind == STAGE_fetch;
        } while (!task_await(launch, task, is_fetch, &launch->waits[task.segment]));
        memmove(held + at, held + at + 1, (--count - at) * sizeof *held);
        run_task(launch, task);
        is_last = task_finish(launch, task, is_fetch);
    }
    job_finish(launch);
}

cudaError_t staged_launch_start(const struct staged_launch *launch, cudaStream_t stream,
                                UNUSED int priority)
{
    return standin_launch(stream, run_staged, launch, sizeof *launch);
}

static void run_patch_stage(struct patcher *self, uint32_t stage)
{
    const struct stage_frame frame = patcher_frame(self, stage);
    struct work work = patcher_work(self, stage, &frame);
    /* The last warp's, so that a sanitizer sees an overrun. */
    work.scratch += (size_t)(PATCH_WARPS - 1) * work.stage->arrays * work.stage->array_bytes;
    patcher_count(self, &work);
    for (int y = work.top; work.stage->kind == STAGE_fetch && y < work.bottom; y++)
        fetch_row(&work, &self->launch->cover, y, patcher_copy(self, stage, &work, y), true);
    for (int y = work.top; work.stage->kind == STAGE_store && y < work.bottom; y++)
        store_row(&work, y);
    if (stage_function_for(work.stage->kind))
        stage_function_for(work.stage->kind)(&work);
}

static void run_patched(const void *argument)
{
    const struct patched_launch *launch = argument;
    standin_check_address(launch->report, sizeof *launch->report);
    if (launch->layout.bytes > PATCH_BLOCK_BYTES)
        abort();
    uint8_t *block = malloc(launch->layout.bytes + 1);
    for (uint32_t first = launch->blocks; first-- > 0;) {
        struct patcher self = {launch, memset(block, 0xff, launch->layout.bytes)};
        patcher_begin(&self);
        for (uint32_t index = first; index < launch->patch_count; index += launch->blocks) {
            standin_check_address(&launch->patches[index], sizeof self.patch);
            standin_check_address(launch->stages, sizeof *launch->stages);
            self.patch = launch->patches[index];
            patcher_plan(&self, index);
            patcher_fetch(&self);
            patcher_note_arrival(&self);
            for (uint32_t stage = 0; stage < launch->layout.stage_count; stage++)
                run_patch_stage(&self, stage);
        }
        patcher_report(&self);
    }
    free(block);
}

cudaError_t patched_launch_prepare(void)
{
    return cudaSuccess;
}

cudaError_t patched_launch_start(const struct patched_launch *launch, cudaStream_t stream,
                                 UNUSED int priority)
{
    return standin_launch(stream, run_patched, launch, sizeof *launch);
}
