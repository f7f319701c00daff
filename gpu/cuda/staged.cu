#include "gpu/cuda/launch.h"
#include "gpu/cuda/staged_phases.h"
#include "gpu/stages/all.h"

#define ROW_CASE(name)        \
    case STAGE_##name:        \
        name##_row(&work, y); \
        break;

#define TILE_CASE(name)     \
    case STAGE_##name:      \
        name##_tile(&work); \
        return;

static __device__ __forceinline__ void
run_task(const staged_launch &launch, const bound_stage &stage, task task, uint8_t *scratch)
{
    work work = {&stage, &launch.frame, task.left, task.right, task.top, task.bottom, scratch};
    switch (stage.kind) {
        TILE_STAGES(TILE_CASE)
    default:
        break;
    }
    const int warp = threadIdx.x / 32;
    const int y = task.top + warp;
    work.scratch += warp * stage.arrays * stage.array_bytes;
    if (y >= task.bottom)
        return;
    switch (stage.kind) {
        ROW_STAGES(ROW_CASE)
    case STAGE_fetch:
        fetch_row(&work, &launch.cover, y, launch.frame.input + row_offset(&work, y), false);
        break;
    default:
        store_row(&work, y);
    }
}

template <typename Type>
static __device__ __forceinline__ void share(Type *shared, const Type *source)
{
    EACH_OF_TILE (at, sizeof(Type) / sizeof(uint32_t))
        ((uint32_t *)shared)[at] = ((const uint32_t *)source)[at];
}

static __global__
__launch_bounds__(CREW_THREADS, 4) void staged_kernel(const __grid_constant__ staged_launch launch)
{
    extern __shared__ chunk scratch[];
    __shared__ bound_stage stage;
    __shared__ segment_waits waits;
    __shared__ task own;

    /* Tasks go by ticket, since blocks may start in any order. */
    if (threadIdx.x == 0 && launch.task_count > 0)
        own = launch.tasks[atomicAdd(&launch.counters->taken, 1)];
    __syncthreads();
    bool is_last = launch.task_count == 0;
    if (!is_last) {
        const task task = own;
        share(&stage, &launch.stages[task.stage]);
        share(&waits, &launch.waits[task.segment]);
        __syncthreads();
        const bool is_fetch = stage.kind == STAGE_fetch;
        task_await(&launch, task, is_fetch, &waits);
        __syncthreads();
        run_task(launch, stage, task, (uint8_t *)scratch);
        __syncthreads();
        is_last = threadIdx.x == 0 && task_finish(&launch, task, is_fetch);
    }
    if (__syncthreads_or(is_last))
        job_finish(&launch);
}

cudaError_t staged_launch_start(const staged_launch *launch, cudaStream_t stream, int priority)
{
    return launch_kernel((const void *)staged_kernel,
                         {max(launch->task_count, 1u), CREW_THREADS, launch->scratch_bytes}, launch,
                         stream, priority);
}
