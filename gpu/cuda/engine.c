/* The CUDA engine: kernels that read and write mapped host memory, over a ring of streams. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "gpu/cuda/point_launch.h"
#include "gpu/cuda/queue.h"

/* Waking from a blocking wait takes from 50 us to several times that, which is longer than most
 * jobs. So wait() first spins for up to this long; but only one thread for each few cores does. */
#define SPIN_LIMIT_US 500
#define CORES_A_SPINNER 8

/* Each report has a cache line of its own, since the host may spin on it. */
#define REPORT_SPACING 64

struct queue {
    struct lane lanes[MAX_STREAMS];
    struct mapping reports;
    unsigned long long *tallies;
    int gpu;
    int high_priority;
};

/* As this thread last told the runtime. */
static _Thread_local int current_gpu;

static _Atomic long free_spinners;

static void queue_destroy(void *own)
{
    struct queue *queue = own;
    if (!queue)
        return;
    for (unsigned index = 0; index < MAX_STREAMS; index++) {
        if (queue->lanes[index].done)
            cudaEventDestroy(queue->lanes[index].done);
        if (queue->lanes[index].stream)
            cudaStreamDestroy(queue->lanes[index].stream);
    }
    cudaFree(queue->tallies);
    cuda_allocator.release(&queue->reports);
    free(queue);
}

static bool lane_init(struct lane *lane, struct error *error)
{
    return cuda_check(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking),
                      "create a stream", error) &&
           cuda_check(cudaEventCreateWithFlags(&lane->done,
                                               cudaEventBlockingSync | cudaEventDisableTiming),
                      "create an event", error);
}

static void *queue_create(unsigned streams, struct error *error)
{
    struct queue *queue = allocate(1, sizeof *queue, error);
    if (!queue)
        return NULL;
    queue->gpu = current_gpu;
    cudaDeviceGetStreamPriorityRange(NULL, &queue->high_priority);
    queue->tallies = device_filled(streams * sizeof *queue->tallies, 0, error);
    bool good = queue->tallies &&
                cuda_allocator.allocate(&queue->reports, (size_t)streams * REPORT_SPACING, error);
    for (size_t index = 0; good && index < streams; index++) {
        queue->lanes[index].report = (void *)(queue->reports.host + index * REPORT_SPACING);
        queue->lanes[index].device_report =
            (void *)(queue->reports.device + index * REPORT_SPACING);
        queue->lanes[index].tally = queue->tallies + index;
        good = lane_init(&queue->lanes[index], error);
    }
    if (good)
        return queue;
    queue_destroy(queue);
    return NULL;
}

struct lane *queue_begin(void *own, unsigned stream, bool is_slow)
{
    struct queue *queue = own;
    struct lane *lane = &queue->lanes[stream];
    /* After a failure here, the launch fails too. */
    if (current_gpu != queue->gpu && cudaSetDevice(queue->gpu) == cudaSuccess)
        current_gpu = queue->gpu;
    lane->priority = is_slow ? 0 : queue->high_priority;
    lane->known_bytes = (struct bus_bytes){0};
    atomic_store(lane->report, 0);
    return lane;
}

static bool is_done(void *own, unsigned stream)
{
    struct queue *queue = own;
    return atomic_load_explicit(queue->lanes[stream].report, memory_order_acquire) != 0;
}

static void spin(struct queue *queue, unsigned stream, int64_t spin_us)
{
    if (atomic_fetch_sub(&free_spinners, 1) > 0) {
        int64_t until_us = clock_us() + spin_us;
        while (!is_done(queue, stream) && clock_us() < until_us)
            spin_pause();
    }
    free_spinners++;
}

static bool has_ended(void *own, unsigned stream, int64_t spin_us)
{
    struct queue *queue = own;
    spin(queue, stream, spin_us);
    return is_done(queue, stream) ||
           cudaStreamQuery(queue->lanes[stream].stream) != cudaErrorNotReady;
}

static bool wait(void *own, unsigned stream, struct bus_bytes *bytes, struct error *error)
{
    struct queue *queue = own;
    struct lane *lane = &queue->lanes[stream];
    spin(queue, stream, SPIN_LIMIT_US);
    if (!is_done(queue, stream)) {
        cudaError_t status = cudaEventRecord(lane->done, lane->stream);
        if (status == cudaSuccess)
            status = cudaEventSynchronize(lane->done);
        if (!cuda_check(status, "finish a kernel", error))
            return false;
    }
    unsigned long long report = atomic_load(lane->report);
    unsigned long long runs = (1ull << REPORT_RUN_BITS) - 1;
    bytes->read = (report >> REPORT_RUN_BITS & runs) * RUN_BYTES + lane->known_bytes.read;
    bytes->written = (report & runs) * RUN_BYTES + lane->known_bytes.written;
    return true;
}

/* Only an error that lasts is returned by a stream with nothing to do. */
static bool check(struct error *error)
{
    cudaError_t status = cudaStreamSynchronize(cudaStreamPerThread);
    return status == cudaErrorMemoryAllocation || cuda_check(status, "use the GPU", error);
}

static bool warm_kernels(struct error *error)
{
    struct queue *queue = queue_create(1, error);
    bool good = queue && point_program_warm(queue, error) && staged_program_warm(queue, error) &&
                patched_program_warm(queue, error);
    queue_destroy(queue);
    return good;
}

static bool examine(int gpu, struct cudaDeviceProp *device, struct error *error)
{
    return cuda_check(cudaGetDeviceProperties(device, gpu), "find a GPU", error) &&
           ((device->canMapHostMemory && device->hostRegisterSupported) ||
            fail(error, ENOTSUP, "the GPU, %s, cannot map shared host memory", device->name));
}

static bool select_gpu(int gpu, struct error *error)
{
    static _Atomic bool is_warm[MAX_GPUS];
    int count = 0;
    struct cudaDeviceProp device;
    if (!cuda_check(cudaGetDeviceCount(&count), "find a GPU", error))
        return false;
    if (gpu >= count)
        return fail(error, EINVAL, "there is no GPU %d; this host has %d, counted from 0", gpu,
                    count);
    if (!cuda_check(cudaSetDevice(gpu), "use a GPU", error))
        return false;
    current_gpu = gpu;
    if (!is_warm[gpu])
        is_warm[gpu] = examine(gpu, &device, error) && warm_kernels(error);
    return is_warm[gpu];
}

static bool start(char *description, size_t size, struct error *error)
{
    int driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        return fail(error, ENODEV, "there is no GPU: no NVIDIA driver is installed");
    struct cudaDeviceProp device;
    if (!examine(0, &device, error))
        return false;
    snprintf(description, size, "%s", device.name);
    free_spinners = 1 + sysconf(_SC_NPROCESSORS_ONLN) / CORES_A_SPINNER;
    return select_gpu(0, error);
}

static const struct tiling tiling = {
    .tile_columns = 256, .scratch_bytes = 40 << 10, .fetch_bytes = 512, .lead_bytes = 256 << 10};

const struct engine cuda_engine = {
    .name = "cuda",
    .allocator = &cuda_allocator,
    .start = start,
    .select = select_gpu,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .point = &cuda_point_program,
    .staged = &cuda_staged_program,
    .patched = &cuda_patched_program,
    .tiling = &tiling,
    .wait = wait,
    .is_done = is_done,
    .has_ended = has_ended,
    .check = check,
};
