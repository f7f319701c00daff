/* The CUDA engine: kernels that read and write mapped host memory, over a ring of streams. */
#include "gpu/engine.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "gpu/cuda/memory.h"
#include "gpu/cuda/point_launch.h"

/* Waking from a blocking wait takes from 50 us to several times that, which is longer than most
 * jobs. So wait() first spins for up to this long; but only one thread for each few cores does. */
#define SPIN_LIMIT_US 500
#define CORES_A_SPINNER 8

/* Each report has a cache line of its own, since the host may spin on it. */
#define REPORT_SPACING 64

struct lane {
    cudaStream_t stream;
    cudaEvent_t done;
    _Atomic unsigned long long *report;
    size_t extra_bytes_read; /* the job's mask and colours */
};

struct queue {
    struct lane lanes[MAX_STREAMS];
    struct mapping reports;
    unsigned long long *tallies;
};

struct program {
    struct point_launch launch;
    const struct cover *cover;
    size_t mask_bytes;
    uint8_t *masks;          /* on the device: each slot's last mask that had a version */
    uint64_t *mask_versions; /* of those */
    struct color *colors;    /* on the device: each slot's copy of the cover's */
    cudaEvent_t last_job;    /* under `hold`, where each job needs the results of the last */
};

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
    queue->tallies = device_filled(streams * sizeof *queue->tallies, 0, error);
    bool good = queue->tallies &&
                cuda_allocator.allocate(&queue->reports, (size_t)streams * REPORT_SPACING, error);
    for (size_t index = 0; good && index < streams; index++) {
        queue->lanes[index].report = (void *)(queue->reports.host + index * REPORT_SPACING);
        good = lane_init(&queue->lanes[index], error);
    }
    if (good)
        return queue;
    queue_destroy(queue);
    return NULL;
}

static void program_destroy(void *own)
{
    struct program *program = own;
    if (!program)
        return;
    if (program->last_job)
        cudaEventDestroy(program->last_job);
    cudaFree(program->launch.stale.flags);
    cudaFree(program->launch.held);
    cudaFree((void *)program->launch.hidden);
    cudaFree(program->masks);
    cudaFree(program->colors);
    free(program->mask_versions);
    free(program);
}

static bool prepare_hold(struct program *program, const struct image_layout *output,
                         struct error *error)
{
    uint8_t *black = allocate(output->size, 1, error);
    if (!black)
        return false;
    image_paint_black(output, black);
    program->launch.held = device_copy(black, output->size, 0, error);
    free(black);
    return program->launch.held &&
           cuda_check(cudaEventCreateWithFlags(&program->last_job, cudaEventDisableTiming),
                      "create an event", error);
}

static size_t color_count(const struct cover *cover)
{
    return (size_t)cover->grid.columns * cover->grid.rows;
}

static bool prepare_cover(struct program *program, uint32_t slots, struct error *error)
{
    const struct cover *cover = program->cover;
    program->launch.hidden =
        device_copy(cover->hidden.words, program->mask_bytes, sizeof(uint32_t), error);
    if (!program->launch.hidden || !cover->colors)
        return program->launch.hidden != NULL;
    program->colors = device_filled(slots * color_count(cover) * sizeof(struct color), 0, error);
    return program->colors != NULL;
}

static bool prepare_slots(struct program *program, uint32_t slots, struct error *error)
{
    struct stale_map *stale = &program->launch.stale;
    stale->slots = slots;
    stale->flags = device_filled(slots * stale->places, ALL_STALE, error);
    if (!stale->flags)
        return false;
    program->masks = device_filled(slots * program->mask_bytes, 0, error);
    if (!program->masks)
        return false;
    program->mask_versions = allocate(slots, sizeof(uint64_t), error);
    return program->mask_versions != NULL;
}

static void *program_create(const struct plan *plan, struct program_options options,
                            struct error *error)
{
    struct program *program = allocate(1, sizeof *program, error);
    if (!program)
        return NULL;
    point_launch_init(&program->launch, plan, !options.without_prefetch);
    program->cover = plan->cover;
    program->mask_bytes = bitmask_bytes(plan->output.shape.width, plan->output.shape.height);
    if (prepare_slots(program, options.slots, error) &&
        (plan->point.outside != OUTSIDE_HOLD || prepare_hold(program, &plan->output, error)) &&
        (!plan->cover || prepare_cover(program, options.slots, error)))
        return program;
    program_destroy(program);
    return NULL;
}

static size_t outline_bytes(const struct point_launch *launch)
{
    const struct point_pass *pass = &launch->pass;
    uint32_t bands_a_row = (1u << launch->outline.shift) / pass->band_height;
    size_t columns = 0;
    for (uint32_t band = 0; band < pass->bands; band += bands_a_row)
        columns +=
            (size_t)__builtin_popcountll(outline_row(&launch->outline, band * pass->band_height)) *
            MIN(bands_a_row, pass->bands - band);
    return columns * OUTLINE_COLUMN_PIXELS / 8;
}

/* Returns how many of the mask's bytes will cross the bus. */
static size_t place_mask(struct program *program, const struct job *job)
{
    struct point_launch *launch = &program->launch;
    uint8_t *resident = program->masks + job->slot * program->mask_bytes;
    launch->outline = *job->outline;
    launch->mask = job->mask;
    launch->mask_copy = NULL;
    if (job->mask_version != 0) {
        if (program->mask_versions[job->slot] == job->mask_version) {
            launch->mask = resident;
            return 0;
        }
        program->mask_versions[job->slot] = job->mask_version;
        launch->mask_copy = resident;
    }
    return outline_bytes(launch);
}

/* The source is pageable, so the runtime has taken its copy by the time that this returns. */
static cudaError_t send_colors(struct program *program, uint32_t slot, struct lane *lane)
{
    struct color *colors = program->colors + slot * color_count(program->cover);
    size_t bytes = color_count(program->cover) * sizeof *colors;
    program->launch.colors = colors;
    lane->extra_bytes_read += bytes;
    return cudaMemcpyAsync(colors, program->cover->colors, bytes, cudaMemcpyHostToDevice,
                           lane->stream);
}

static bool submit(void *own_queue, unsigned stream, void *own_program, const struct job *job,
                   struct error *error)
{
    struct queue *queue = own_queue;
    struct program *program = own_program;
    struct lane *lane = &queue->lanes[stream];
    struct point_launch *launch = &program->launch;
    launch->input = job->input;
    launch->output = job->output;
    launch->slot = job->slot;
    launch->tally = queue->tallies + stream;
    launch->report = (void *)(queue->reports.device + (size_t)stream * REPORT_SPACING);
    lane->extra_bytes_read = place_mask(program, job);
    atomic_store(lane->report, 0);

    cudaError_t status = cudaSuccess;
    if (program->colors)
        status = send_colors(program, job->slot, lane);
    if (status == cudaSuccess && program->last_job)
        status = cudaStreamWaitEvent(lane->stream, program->last_job, 0);
    if (status == cudaSuccess)
        status = point_launch_start(launch, lane->stream);
    if (status == cudaSuccess && program->last_job)
        status = cudaEventRecord(program->last_job, lane->stream);
    return cuda_check(status, "start a kernel", error);
}

static bool is_done(void *own, unsigned stream)
{
    struct queue *queue = own;
    return atomic_load_explicit(queue->lanes[stream].report, memory_order_acquire) != 0;
}

static bool wait(void *own, unsigned stream, struct bus_bytes *bytes, struct error *error)
{
    struct queue *queue = own;
    struct lane *lane = &queue->lanes[stream];
    if (atomic_fetch_sub(&free_spinners, 1) > 0) {
        int64_t until_us = clock_us() + SPIN_LIMIT_US;
        while (!is_done(queue, stream) && clock_us() < until_us)
            spin_pause();
    }
    free_spinners++;
    if (!is_done(queue, stream)) {
        cudaError_t status = cudaEventRecord(lane->done, lane->stream);
        if (status == cudaSuccess)
            status = cudaEventSynchronize(lane->done);
        if (!cuda_check(status, "finish a kernel", error))
            return false;
    }
    unsigned long long report = atomic_load(lane->report);
    unsigned long long runs = (1ull << REPORT_RUN_BITS) - 1;
    bytes->read = (report >> REPORT_RUN_BITS & runs) * RUN_BYTES + lane->extra_bytes_read;
    bytes->written = (report & runs) * RUN_BYTES;
    return true;
}

/* Kernels load on first use, which would otherwise delay a frame. A launch with no batches does
 * nothing but report; it also proves that this build has code for the GPU. */
static bool warm_kernels(struct error *error)
{
    static const enum sample_type types[] = {SAMPLE_U8, SAMPLE_U16, SAMPLE_F32};
    struct queue *queue = queue_create(1, error);
    bool good = queue != NULL;
    for (size_t index = 0; good && index < COUNT_OF(types); index++) {
        struct program empty = {
            .launch = {.blocks = 1, .prefetches = true, .pass = {types[index], .band_height = 1}}};
        struct job job = {.outline = &empty.launch.outline};
        struct bus_bytes bytes;
        good = submit(queue, 0, &empty, &job, error) && wait(queue, 0, &bytes, error);
    }
    queue_destroy(queue);
    return good;
}

static bool start(char *description, size_t size, struct error *error)
{
    int driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        return fail(error, ENODEV, "there is no GPU: no NVIDIA driver is installed");
    struct cudaDeviceProp device;
    if (!cuda_check(cudaGetDeviceProperties(&device, 0), "find a GPU", error))
        return false;
    if (!device.canMapHostMemory || !device.hostRegisterSupported)
        return fail(error, ENOTSUP, "the GPU, %s, cannot map shared host memory", device.name);
    snprintf(description, size, "%s", device.name);
    free_spinners = 1 + sysconf(_SC_NPROCESSORS_ONLN) / CORES_A_SPINNER;
    return warm_kernels(error);
}

const struct engine cuda_engine = {
    .name = "cuda",
    .allocator = &cuda_allocator,
    .start = start,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .program_create = program_create,
    .program_destroy = program_destroy,
    .submit = submit,
    .wait = wait,
    .is_done = is_done,
};
