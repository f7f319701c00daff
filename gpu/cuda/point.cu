#include "gpu/cuda/launch.h"
#include "gpu/cuda/point_phases.h"

template <sample_type Type, bool Prefetches>
static __global__
__launch_bounds__(POINT_THREADS) void point_kernel(const __grid_constant__ point_launch launch)
{
    __shared__ point_block block;
    point_thread self = {&launch, &block, threadIdx.x, blockIdx.x};
    point_begin(self);
    for (; self.batch < launch.batches; self.batch += gridDim.x) {
        point_fetch(self);
        __syncthreads();
        point_list(self);
        __syncthreads();
        point_move(self, Type, Prefetches);
        __syncthreads();
    }
    point_report(self);
}

template <bool Prefetches> static const void *kernel_for(sample_type type)
{
    if (type == SAMPLE_U8)
        return (const void *)point_kernel<SAMPLE_U8, Prefetches>;
    if (type == SAMPLE_U16)
        return (const void *)point_kernel<SAMPLE_U16, Prefetches>;
    return (const void *)point_kernel<SAMPLE_F32, Prefetches>;
}

cudaError_t point_launch_start(const point_launch *launch, cudaStream_t stream, int priority)
{
    const void *kernel = launch->prefetches ? kernel_for<true>(launch->pass.sample)
                                            : kernel_for<false>(launch->pass.sample);
    return launch_kernel(kernel, {launch->blocks, POINT_THREADS, 0}, launch, stream, priority);
}
