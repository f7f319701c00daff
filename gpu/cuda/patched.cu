#define IMAGES_ARE_SHARED

#include "gpu/cuda/launch.h"
#include "gpu/cuda/patched_phases.h"
#include "gpu/stages/all.h"

#define ROW_CASE(name)        \
    case STAGE_##name:        \
        name##_row(&work, y); \
        break;

static __device__ __forceinline__ void run_stage(patcher &self, uint32_t stage)
{
    const stage_frame frame = patcher_frame(&self, stage);
    const int warp = threadIdx.x / 32;
    work work = patcher_work(&self, stage, &frame);
    work.scratch += warp * work.stage->arrays * work.stage->array_bytes;
    patcher_count(&self, &work);
    for (int y = work.top + warp; y < work.bottom; y += PATCH_WARPS) {
        switch (work.stage->kind) {
            LOCAL_STAGES(ROW_CASE)
        case STAGE_fetch:
            fetch_row(&work, &self.launch->cover, y, patcher_copy(&self, stage, &work, y), true);
            break;
        default:
            store_row(&work, y);
        }
        row_sync();
    }
}

static __global__
__launch_bounds__(PATCH_WARPS * 32,
                  2) void patched_kernel(const __grid_constant__ patched_launch launch)
{
    extern __shared__ chunk block[];
    patcher self = {&launch, (uint8_t *)block};
    patcher_begin(&self);
    for (uint32_t index = blockIdx.x; index < launch.patch_count; index += gridDim.x) {
        self.patch = launch.patches[index];
        patcher_plan(&self, index);
        __syncthreads();
        patcher_fetch(&self);
        __syncthreads();
        patcher_note_arrival(&self);
        for (uint32_t stage = 0; stage < launch.layout.stage_count; stage++) {
            run_stage(self, stage);
            __syncthreads();
        }
    }
    patcher_report(&self);
}

cudaError_t patched_launch_start(const patched_launch *launch, cudaStream_t stream, int priority)
{
    return launch_kernel((const void *)patched_kernel,
                         {launch->blocks, PATCH_WARPS * 32, launch->layout.bytes}, launch, stream,
                         priority);
}

cudaError_t patched_launch_prepare(void)
{
    return cudaFuncSetAttribute(patched_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                PATCH_BLOCK_BYTES);
}
