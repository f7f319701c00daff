#include "gpu/cuda/memory.h"

#include "core/headroom.h"

bool cuda_check(cudaError_t status, const char *action, struct error *error)
{
    if (status == cudaSuccess)
        return true;
    return fail(error, status == cudaErrorMemoryAllocation ? ENOMEM : EIO, "cannot %s: %s", action,
                cudaGetErrorString(status));
}

static bool check_sized(cudaError_t status, const char *action, size_t size, struct error *error)
{
    if (cuda_check(status, action, error))
        return true;
    error_append(error, " (%zu bytes are needed)", size);
    return false;
}

static bool find_on_device(struct mapping *mapping, struct error *error)
{
    return cuda_check(cudaHostGetDevicePointer((void **)&mapping->device, mapping->host, 0),
                      "map memory to the GPU", error);
}

static void pinned_release(struct mapping *mapping)
{
    if (mapping->host)
        cudaFreeHost(mapping->host);
    *mapping = (struct mapping){0};
}

static bool pinned_allocate(struct mapping *mapping, size_t size, struct error *error)
{
    /* Never write-combined: masks read these pages on the host. */
    const unsigned flags = cudaHostAllocMapped | cudaHostAllocPortable;
    *mapping = (struct mapping){.size = round_to_pages(size)};
    if (memory_has_room(size, error) &&
        check_sized(cudaHostAlloc((void **)&mapping->host, mapping->size, flags),
                    "allocate pinned memory", mapping->size, error) &&
        find_on_device(mapping, error))
        return true;
    pinned_release(mapping);
    return false;
}

static bool pinned_attach(struct mapping *mapping, struct error *error)
{
    const unsigned flags = cudaHostRegisterMapped | cudaHostRegisterPortable;
    if (!check_sized(cudaHostRegister(mapping->host, mapping->size, flags),
                     "register memory with CUDA", mapping->size, error))
        return false;
    if (find_on_device(mapping, error))
        return true;
    cudaHostUnregister(mapping->host);
    return false;
}

static void pinned_detach(struct mapping *mapping)
{
    if (mapping->device)
        cudaHostUnregister(mapping->host);
    mapping->device = NULL;
}

const struct allocator cuda_allocator = {
    .description = "cudaHostAlloc memory",
    .allocate = pinned_allocate,
    .release = pinned_release,
    .attach = pinned_attach,
    .detach = pinned_detach,
};

static void *device_prepare(size_t size, uint8_t fill, const void *source, size_t source_size,
                            struct error *error)
{
    void *memory = NULL;
    if (!check_sized(cudaMalloc(&memory, size), "allocate GPU memory", size, error))
        return NULL;
    cudaError_t status = cudaMemsetAsync(memory, fill, size, cudaStreamPerThread);
    if (status == cudaSuccess && source)
        status = cudaMemcpyAsync(memory, source, source_size, cudaMemcpyHostToDevice,
                                 cudaStreamPerThread);
    if (status == cudaSuccess)
        status = cudaStreamSynchronize(cudaStreamPerThread);
    if (cuda_check(status, "fill GPU memory", error))
        return memory;
    cudaFree(memory);
    return NULL;
}

void *device_filled(size_t size, uint8_t fill, struct error *error)
{
    return device_prepare(size, fill, NULL, 0, error);
}

void *device_copy(const void *source, size_t size, size_t spare, struct error *error)
{
    return device_prepare(size + spare, 0, source, size, error);
}
