#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/standin/standin.h"

struct region {
    struct region *next;
    uint8_t *device;
    uint8_t *host; /* NULL for device memory */
    size_t size;
    bool is_alias; /* `device` is a second mapping of the same pages */
    int gpu;       /* of device memory */
};

struct CUstream_st {
    int gpu;
};

/* Work that is not yet done, newest first. */
struct work {
    struct work *older;
    uint64_t number;
    cudaStream_t stream;
    cudaStream_t awaited_stream; /* if not NULL, its work up to `awaited_number` comes first */
    uint64_t awaited_number;
    void (*run)(const void *argument);
    void *argument;
};

struct CUevent_st {
    cudaStream_t stream;
    uint64_t number;
};

struct copy {
    void *to;
    size_t size;
    uint8_t bytes[];
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct region *regions;
static struct work *pending;
static uint64_t last_number;
static cudaError_t sticky_error;
static _Thread_local int current_gpu;
static int running_gpu; /* of the work that is being done */

static void *must(void *memory)
{
    if (!memory || memory == MAP_FAILED)
        abort();
    return memory;
}

static bool must_fail(const char *name)
{
    static _Atomic long calls;
    const char *plan = getenv("STANDIN_FAIL");
    size_t length = strlen(name);
    return plan && strncmp(plan, name, length) == 0 && plan[length] == ':' &&
           ++calls == strtol(plan + length + 1, NULL, 10);
}

static void run_until(cudaStream_t stream, uint64_t number)
{
    for (;;) {
        struct work **oldest = NULL;
        for (struct work **link = &pending; *link; link = &(*link)->older)
            if ((*link)->stream == stream && (*link)->number <= number)
                oldest = link;
        if (!oldest)
            return;
        struct work *work = *oldest;
        *oldest = work->older;
        if (work->awaited_stream)
            run_until(work->awaited_stream, work->awaited_number);
        running_gpu = stream == cudaStreamPerThread ? -1 : stream->gpu;
        if (work->run && sticky_error == cudaSuccess)
            work->run(work->argument);
        free(work->argument);
        free(work);
    }
}

static cudaError_t run_everything(void)
{
    pthread_mutex_lock(&lock);
    while (pending)
        run_until(pending->stream, pending->number);
    cudaError_t status = sticky_error;
    pthread_mutex_unlock(&lock);
    return status;
}

static cudaError_t enqueue(struct work head, const void *argument, size_t size)
{
    struct work *work = must(malloc(sizeof *work));
    *work = head;
    if (size > 0)
        work->argument = memcpy(must(malloc(size)), argument, size);
    pthread_mutex_lock(&lock);
    work->number = ++last_number;
    work->older = pending;
    pending = work;
    cudaError_t status = sticky_error;
    pthread_mutex_unlock(&lock);
    return status;
}

static void crash(UNUSED const void *argument)
{
    sticky_error = cudaErrorIllegalAddress;
}

static void hang(UNUSED const void *argument)
{
    for (;;)
        pause();
}

cudaError_t standin_launch(cudaStream_t stream, void (*run)(const void *argument),
                           const void *argument, size_t size)
{
    if (stream != cudaStreamPerThread && stream->gpu != current_gpu)
        return cudaErrorInvalidResourceHandle;
    if (must_fail("hang"))
        run = hang;
    return enqueue((struct work){.stream = stream, .run = must_fail("kernel") ? crash : run},
                   argument, size);
}

bool standin_check_address(const void *address, size_t size)
{
    const uint8_t *start = address;
    for (const struct region *region = regions; region; region = region->next)
        if (start >= region->device && start + size <= region->device + region->size &&
            (region->host || running_gpu < 0 || region->gpu == running_gpu))
            return region->host != NULL;
    fprintf(stderr, "the device cannot reach %zu bytes at %p\n", size, address);
    abort();
}

static void add_region(struct region region)
{
    pthread_mutex_lock(&lock);
    region.next = regions;
    regions = memcpy(must(malloc(sizeof region)), &region, sizeof region);
    pthread_mutex_unlock(&lock);
}

static struct region **find_region(const void *address)
{
    struct region **link = &regions;
    while (*link && ((*link)->host ? (*link)->host : (*link)->device) != address)
        link = &(*link)->next;
    return *link ? link : must(NULL);
}

/* Like the real calls that free memory, it waits for the whole device. Returns the size. */
static size_t remove_region(const void *address)
{
    pthread_mutex_lock(&lock);
    run_everything();
    struct region **link = find_region(address);
    struct region *region = *link;
    size_t size = region->size;
    *link = region->next;
    pthread_mutex_unlock(&lock);
    if (region->is_alias)
        munmap(region->device, size);
    free(region);
    return size;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    if (must_fail("cudaMalloc"))
        return cudaErrorMemoryAllocation;
    if (posix_memalign(devPtr, 256, size) != 0)
        return cudaErrorMemoryAllocation;
    memset(*devPtr, 0xa5, size);
    add_region((struct region){.device = *devPtr, .size = size, .gpu = current_gpu});
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    if (devPtr)
        remove_region(devPtr);
    free(devPtr);
    return cudaSuccess;
}

static void add_host_region(void *host, size_t size)
{
    /* Only shared pages can be mapped a second time. */
    void *alias = mremap(host, 0, size, MREMAP_MAYMOVE);
    bool is_alias = alias != MAP_FAILED;
    add_region((struct region){NULL, is_alias ? alias : host, host, size, is_alias});
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags)
{
    if (must_fail("device")) {
        enqueue((struct work){.stream = cudaStreamPerThread, .run = crash}, NULL, 0);
        return run_everything();
    }
    if (must_fail("cudaHostRegister") || !(flags & cudaHostRegisterMapped))
        return cudaErrorInvalidValue;
    add_host_region(ptr, size);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *ptr)
{
    remove_region(ptr);
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    if (must_fail("cudaHostAlloc") || !(flags & cudaHostAllocMapped))
        return cudaErrorMemoryAllocation;
    *pHost = must(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    memset(*pHost, 0xa5, size);
    add_host_region(*pHost, size);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr)
{
    munmap(ptr, remove_region(ptr));
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, UNUSED unsigned flags)
{
    pthread_mutex_lock(&lock);
    *pDevice = (*find_region(pHost))->device;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

static void run_copy(const void *argument)
{
    const struct copy *copy = argument;
    standin_check_address(copy->to, copy->size);
    memcpy(copy->to, copy->bytes, copy->size);
}

/* Takes the bytes now, as the runtime does from pageable memory. Without a source it fills. */
static cudaError_t write_later(void *to, const void *from, int fill, size_t size,
                               cudaStream_t stream)
{
    struct copy *copy = must(malloc(sizeof *copy + size));
    *copy = (struct copy){to, size};
    if (from)
        memcpy(copy->bytes, from, size);
    else
        memset(copy->bytes, fill, size);
    cudaError_t status =
        enqueue((struct work){.stream = stream, .run = run_copy}, copy, sizeof *copy + size);
    free(copy);
    return status;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (kind != cudaMemcpyHostToDevice)
        return cudaErrorInvalidMemcpyDirection;
    return write_later(dst, src, 0, count, stream);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return write_later(devPtr, NULL, value, count, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, UNUSED unsigned flags)
{
    *pStream = must(malloc(sizeof **pStream));
    (*pStream)->gpu = current_gpu;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    run_everything();
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(UNUSED cudaStream_t stream)
{
    return run_everything();
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    bool hangs = false;
    pthread_mutex_lock(&lock);
    for (const struct work *work = pending; work; work = work->older)
        hangs |= work->stream == stream && work->run == hang;
    if (!hangs)
        run_until(stream, last_number);
    cudaError_t status = hangs ? cudaErrorNotReady : sticky_error;
    pthread_mutex_unlock(&lock);
    return status;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, UNUSED unsigned flags)
{
    struct work wait = {
        .stream = stream, .awaited_stream = event->stream, .awaited_number = event->number};
    return enqueue(wait, NULL, 0);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, UNUSED unsigned flags)
{
    *event = must(calloc(1, sizeof **event));
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    pthread_mutex_lock(&lock);
    *event = (struct CUevent_st){stream, last_number};
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(UNUSED cudaEvent_t event)
{
    return run_everything();
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    *prop = (struct cudaDeviceProp){
        .name = "a stand-in GPU", .canMapHostMemory = 1, .hostRegisterSupported = 1};
    return device < STANDIN_GPUS ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = STANDIN_GPUS;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device >= STANDIN_GPUS)
        return cudaErrorInvalidDevice;
    current_gpu = device;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    if (leastPriority)
        *leastPriority = 0;
    *greatestPriority = -1;
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorMemoryAllocation ? "out of memory" : "an error from the stand-in";
}
