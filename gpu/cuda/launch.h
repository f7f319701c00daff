/* Starts a kernel that has one argument. For the .cu files. */
#pragma once

#include <cuda_runtime_api.h>

struct launch_shape {
    unsigned blocks;
    unsigned threads;
    size_t shared_bytes;
};

static cudaError_t launch_kernel(const void *kernel, launch_shape shape, const void *argument,
                                 cudaStream_t stream, int priority)
{
    cudaLaunchAttribute attribute = {cudaLaunchAttributePriority};
    attribute.val.priority = priority;
    cudaLaunchConfig_t config = {shape.blocks, shape.threads, shape.shared_bytes,
                                 stream,       &attribute,    1};
    void *arguments[] = {(void *)argument};
    return cudaLaunchKernelExC(&config, kernel, arguments);
}
