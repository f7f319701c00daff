#include "tests/bench/peer_kernels.h"

enum {
    THREADS = 256
};

static __global__ void scale_f32(const float4 *input, const uchar4 *mask, float4 *output,
                                 size_t count)
{
    size_t at = blockIdx.x * (size_t)THREADS + threadIdx.x;
    if (at >= count)
        return;
    float4 value = input[at];
    uchar4 set = mask[at];
    output[at] = make_float4(set.x ? value.x * 0.5f + 1 : 0, set.y ? value.y * 0.5f + 1 : 0,
                             set.z ? value.z * 0.5f + 1 : 0, set.w ? value.w * 0.5f + 1 : 0);
}

static __global__ void scale_yuyv(const uint4 *input, const uint2 *mask, uint4 *output,
                                  size_t count)
{
    size_t at = blockIdx.x * (size_t)THREADS + threadIdx.x;
    if (at >= count)
        return;
    uint4 packed = input[at];
    uint2 packed_mask = mask[at];
    unsigned char *bytes = (unsigned char *)&packed;
    const unsigned char *set = (const unsigned char *)&packed_mask;
#pragma unroll
    for (int pixel = 0; pixel < 8; pixel++) {
        bytes[2 * pixel] = set[pixel] ? __float2uint_rn(bytes[2 * pixel] * 0.5f + 1) : 16;
        bytes[2 * pixel + 1] = set[pixel] ? bytes[2 * pixel + 1] : 128;
    }
    output[at] = packed;
}

static __global__ void copy(const uint4 *__restrict__ input, uint4 *__restrict__ output,
                            size_t count)
{
    for (size_t at = blockIdx.x * (size_t)THREADS + threadIdx.x; at < count;
         at += gridDim.x * (size_t)THREADS)
        output[at] = input[at];
}

cudaError_t peer_start_f32(const void *input, const void *mask, void *output, size_t pixels,
                           cudaStream_t stream)
{
    size_t count = pixels / 4;
    scale_f32<<<(count + THREADS - 1) / THREADS, THREADS, 0, stream>>>(
        (const float4 *)input, (const uchar4 *)mask, (float4 *)output, count);
    return cudaGetLastError();
}

cudaError_t peer_start_yuyv(const void *input, const void *mask, void *output, size_t pixels,
                            cudaStream_t stream)
{
    size_t count = pixels / 8;
    scale_yuyv<<<(count + THREADS - 1) / THREADS, THREADS, 0, stream>>>(
        (const uint4 *)input, (const uint2 *)mask, (uint4 *)output, count);
    return cudaGetLastError();
}

cudaError_t peer_start_copy(const void *input, void *output, size_t bytes, cudaStream_t stream)
{
    copy<<<64, THREADS, 0, stream>>>((const uint4 *)input, (uint4 *)output, bytes / sizeof(uint4));
    return cudaGetLastError();
}
