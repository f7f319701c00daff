/* A stand-in for the CUDA runtime, so that the real CUDA engine runs with no GPU.
 *
 * It is as unhelpful as CUDA is allowed to be: work runs only when something waits for it, newer
 * streams go first, mapped memory has another address on the "device", and new memory is dirty.
 * STANDIN_FAIL=NAME:N makes the Nth call of that function fail; for "kernel", all that follows.
 * "hang" makes the Nth kernel run for ever, and "device" loses the GPU at the Nth registration. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/base.h"

/* Neither can reach the other's memory. */
#define STANDIN_GPUS 2

/* Queues work on a stream. `argument` is copied. */
cudaError_t standin_launch(cudaStream_t stream, void (*run)(const void *argument),
                           const void *argument, size_t size);

/* For work that is running: aborts unless the device could reach these bytes. Returns whether they
 * are in host memory. */
bool standin_check_address(const void *address, size_t size);

/* The bytes that kernels have fetched from host memory so far. */
extern _Atomic uint64_t standin_bytes_fetched;
