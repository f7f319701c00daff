/* The copy-everything pipeline, and the link's own rates. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "gpu/cuda/memory.h"
#include "tests/bench/contender.h"
#include "tests/bench/fleet.h"
#include "tests/bench/peer_kernels.h"

struct copy_lane {
    cudaStream_t stream;
    void *input;
    void *mask;
    void *output;
    struct mapping result;
};

struct copy_run {
    struct contender contender;
    struct copy_lane lanes[CONTENDER_STREAMS];
};

static void check(cudaError_t status)
{
    if (status != cudaSuccess)
        bench_fail("the peer failed: %s", cudaGetErrorString(status));
}

static void pin(struct mapping *mapping, size_t size)
{
    struct error error;
    if (!cuda_allocator.allocate(mapping, size, &error))
        bench_fail("%s", error.message);
}

static void lane_init(struct copy_lane *lane, const struct workload *workload)
{
    check(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking));
    check(cudaMalloc(&lane->input, workload->layout.size));
    check(cudaMalloc(&lane->mask, workload->byte_masks[0].size));
    check(cudaMalloc(&lane->output, workload->layout.size));
    pin(&lane->result, workload->layout.size);
}

static void lane_finish(struct copy_lane *lane)
{
    check(cudaStreamDestroy(lane->stream));
    check(cudaFree(lane->input));
    check(cudaFree(lane->mask));
    check(cudaFree(lane->output));
    cuda_allocator.release(&lane->result);
}

static void lane_begin(struct copy_lane *lane, const struct workload *workload,
                       const uint8_t *frame, const uint8_t *mask)
{
    const struct plane_layout *plane = &workload->layout.plane[0];
    size_t pixels = (size_t)workload->layout.shape.width * workload->layout.shape.height;
    size_t bytes = (size_t)plane->row_bytes * plane->rows;
    if (plane->stride == plane->row_bytes)
        check(cudaMemcpyAsync(lane->input, frame, bytes, cudaMemcpyHostToDevice, lane->stream));
    else
        check(cudaMemcpy2DAsync(lane->input, plane->row_bytes, frame, plane->stride,
                                plane->row_bytes, plane->rows, cudaMemcpyHostToDevice,
                                lane->stream));
    check(cudaMemcpyAsync(lane->mask, mask, pixels, cudaMemcpyHostToDevice, lane->stream));
    bool is_float = workload->layout.shape.format->sample == SAMPLE_F32;
    check((is_float ? peer_start_f32 : peer_start_yuyv)(lane->input, lane->mask, lane->output,
                                                        pixels, lane->stream));
    check(cudaMemcpyAsync(lane->result.host, lane->output, bytes, cudaMemcpyDeviceToHost,
                          lane->stream));
}

static void copy_begin(struct contender *contender, size_t step)
{
    const struct workload *workload = contender->workload;
    lane_begin(&((struct copy_run *)contender)->lanes[step % CONTENDER_STREAMS], workload,
               workload->frames[workload_frame(step)].host,
               workload->byte_masks[workload_mask(step)].host);
}

/* The runtime spins by default, as Frisket does. */
static const uint8_t *copy_end(struct contender *contender, size_t step)
{
    struct copy_lane *lane = &((struct copy_run *)contender)->lanes[step % CONTENDER_STREAMS];
    check(cudaStreamSynchronize(lane->stream));
    return lane->result.host;
}

static void copy_destroy(struct contender *contender)
{
    struct copy_run *run = (struct copy_run *)contender;
    for (struct copy_lane *lane = run->lanes; lane < run->lanes + CONTENDER_STREAMS; lane++)
        lane_finish(lane);
    free(run);
}

struct contender *copy_contender(const struct workload *workload)
{
    struct copy_run *run = bench_allocate(1, sizeof *run);
    for (struct copy_lane *lane = run->lanes; lane < run->lanes + CONTENDER_STREAMS; lane++)
        lane_init(lane, workload);
    run->contender = (struct contender){
        .name = "copy-everything",
        .workload = workload,
        .begin = copy_begin,
        .end = copy_end,
        .destroy = copy_destroy,
        .output_stride = workload->layout.plane[0].row_bytes,
    };
    return &run->contender;
}

struct copy_camera {
    struct copy_lane lane;
    cudaEvent_t done;
    struct mapping buffers; /* each a frame and its mask */
    size_t frames;
};

struct copy_cameras {
    struct fleet fleet;
    const struct workload *workload;
    size_t buffer_bytes;
    size_t count;
    struct copy_camera at[FLEET_MOST_CAMERAS];
};

static void cameras_grow(struct fleet *fleet, size_t count)
{
    struct copy_cameras *cameras = (struct copy_cameras *)fleet;
    const struct workload *workload = cameras->workload;
    for (; cameras->count < count; cameras->count++) {
        struct copy_camera *camera = &cameras->at[cameras->count];
        lane_init(&camera->lane, workload);
        /* So many threads cannot all spin. */
        check(cudaEventCreateWithFlags(&camera->done,
                                       cudaEventBlockingSync | cudaEventDisableTiming));
        pin(&camera->buffers, FLEET_BUFFERS * cameras->buffer_bytes);
        for (size_t index = 0; index < FLEET_BUFFERS; index++) {
            uint8_t *buffer = camera->buffers.host + index * cameras->buffer_bytes;
            memcpy(mempcpy(buffer, workload->frames[index].host, workload->frames[index].size),
                   workload->byte_masks[index].host, workload->byte_masks[index].size);
        }
    }
}

static bool cameras_give(struct fleet *fleet, size_t index, UNUSED int64_t due_us)
{
    struct copy_cameras *cameras = (struct copy_cameras *)fleet;
    struct copy_camera *camera = &cameras->at[index];
    const uint8_t *buffer =
        camera->buffers.host + camera->frames++ % FLEET_BUFFERS * cameras->buffer_bytes;
    lane_begin(&camera->lane, cameras->workload, buffer,
               buffer + cameras->workload->frames[0].size);
    check(cudaEventRecord(camera->done, camera->lane.stream));
    check(cudaEventSynchronize(camera->done));
    return true;
}

static void cameras_destroy(struct fleet *fleet)
{
    struct copy_cameras *cameras = (struct copy_cameras *)fleet;
    for (struct copy_camera *camera = cameras->at; camera < cameras->at + cameras->count;
         camera++) {
        lane_finish(&camera->lane);
        check(cudaEventDestroy(camera->done));
        cuda_allocator.release(&camera->buffers);
    }
    free(cameras);
}

struct fleet *copy_fleet(const struct workload *workload)
{
    struct copy_cameras *cameras = bench_allocate(1, sizeof *cameras);
    cameras->workload = workload;
    cameras->buffer_bytes = workload->frames[0].size + workload->byte_masks[0].size;
    cameras->fleet = (struct fleet){"copy-everything",
                                    fleet_room((FLEET_BUFFERS + 1) * cameras->buffer_bytes),
                                    cameras_grow,
                                    cameras_give,
                                    NULL,
                                    cameras_destroy};
    return &cameras->fleet;
}

enum {
    LINK_BYTES = 64 << 20,
    LINK_TRIES = 5
};

/* In bytes a microsecond: the best of several tries, by a kernel and by DMA. */
static double best_rate(const void *from, void *to)
{
    double best = 0;
    for (int attempt = 0; attempt < 2 * LINK_TRIES; attempt++) {
        int64_t start_ns = clock_ns();
        check(attempt % 2 ? peer_start_copy(from, to, LINK_BYTES, NULL)
                          : cudaMemcpyAsync(to, from, LINK_BYTES, cudaMemcpyDefault, NULL));
        check(cudaStreamSynchronize(NULL));
        best = fmax(best, LINK_BYTES * 1000.0 / (double)(clock_ns() - start_ns));
    }
    return best;
}

double link_floor_us(double bytes_read, double bytes_written)
{
    static double read_rate;
    static double write_rate;
    if (read_rate == 0) {
        struct mapping host;
        void *device = NULL;
        pin(&host, LINK_BYTES);
        check(cudaMalloc(&device, LINK_BYTES));
        read_rate = best_rate(host.device, device);
        write_rate = best_rate(device, host.device);
        check(cudaFree(device));
        cuda_allocator.release(&host);
    }
    return fmax(bytes_read / read_rate, bytes_written / write_rate);
}
