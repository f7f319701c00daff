/* Pinned and device memory, and CUDA's errors as ours. Thread-safe; not for the frame path. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/memory.h"

extern const struct allocator cuda_allocator;

/* Returns whether `status` is success. `action` completes "cannot ...". */
bool cuda_check(cudaError_t status, const char *action, struct error *error);

/* Device memory, ready for any stream and freed by cudaFree(): every byte `fill`, or a copy. */
void *device_filled(size_t size, uint8_t fill, struct error *error);
void *device_copy(const void *source, size_t size, size_t spare, struct error *error);
