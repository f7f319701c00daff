#include "gpu/cuda/point_phases.h"

template <sample_type Type, unsigned Depth>
static __global__
    __launch_bounds__(1024) void point_kernel(const __grid_constant__ point_launch launch)
{
    __shared__ point_block block;
    point_thread self = {&launch, &block, threadIdx.x, blockIdx.x};
    point_begin(self);
    for (; self.batch < launch.batches; self.batch += gridDim.x) {
        point_fetch(self);
        __syncthreads();
        point_list(self);
        __syncthreads();
        point_move(self, Type, Depth);
        __syncthreads();
    }
    point_report(self);
}

template <unsigned Depth> static const void *kernel_for(sample_type type)
{
    if (type == SAMPLE_U8)
        return (const void *)point_kernel<SAMPLE_U8, Depth>;
    if (type == SAMPLE_U16)
        return (const void *)point_kernel<SAMPLE_U16, Depth>;
    return (const void *)point_kernel<SAMPLE_F32, Depth>;
}

cudaError_t point_launch_start(const point_launch *launch, cudaStream_t stream)
{
    const void *kernel = launch->prefetch_depth == 1
                             ? kernel_for<1>(launch->pass.sample)
                             : kernel_for<PREFETCH_DEPTH>(launch->pass.sample);
    void *arguments[] = {(void *)launch};
    return cudaLaunchKernel(kernel, launch->blocks, launch->threads, arguments, 0, stream);
}
