/* The kernels of the copy-everything peer, and of the link's measurement. */
#pragma once

#include <cuda_runtime_api.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* x * 0.5 + 1 where the byte mask is set, and black elsewhere, in device memory.
 * `pixels` is a multiple of 8. */
cudaError_t peer_start_f32(const void *input, const void *mask, void *output, size_t pixels,
                           cudaStream_t stream);
cudaError_t peer_start_yuyv(const void *input, const void *mask, void *output, size_t pixels,
                            cudaStream_t stream);

/* A plain copy between any two addresses that the GPU can reach. */
cudaError_t peer_start_copy(const void *input, void *output, size_t bytes, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
