/* The copy-everything pipeline, and the link's own rates. */
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "gpu/cuda/memory.h"
#include "tests/bench/contender.h"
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

static void copy_begin(struct contender *contender, size_t step)
{
    const struct workload *workload = contender->workload;
    const struct plane_layout *plane = &workload->layout.plane[0];
    struct copy_lane *lane = &((struct copy_run *)contender)->lanes[step % CONTENDER_STREAMS];
    size_t pixels = (size_t)workload->layout.shape.width * workload->layout.shape.height;
    size_t bytes = (size_t)plane->row_bytes * plane->rows;
    const uint8_t *frame = workload->frames[workload_frame(step)].host;
    if (plane->stride == plane->row_bytes)
        check(cudaMemcpyAsync(lane->input, frame, bytes, cudaMemcpyHostToDevice, lane->stream));
    else
        check(cudaMemcpy2DAsync(lane->input, plane->row_bytes, frame, plane->stride,
                                plane->row_bytes, plane->rows, cudaMemcpyHostToDevice,
                                lane->stream));
    check(cudaMemcpyAsync(lane->mask, workload->byte_masks[workload_mask(step)].host, pixels,
                          cudaMemcpyHostToDevice, lane->stream));
    bool is_float = workload->layout.shape.format->sample == SAMPLE_F32;
    check((is_float ? peer_start_f32 : peer_start_yuyv)(lane->input, lane->mask, lane->output,
                                                        pixels, lane->stream));
    check(cudaMemcpyAsync(lane->result.host, lane->output, bytes, cudaMemcpyDeviceToHost,
                          lane->stream));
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
    for (struct copy_lane *lane = run->lanes; lane < run->lanes + CONTENDER_STREAMS; lane++) {
        check(cudaStreamDestroy(lane->stream));
        check(cudaFree(lane->input));
        check(cudaFree(lane->mask));
        check(cudaFree(lane->output));
        cuda_allocator.release(&lane->result);
    }
    free(run);
}

struct contender *copy_contender(const struct workload *workload)
{
    struct copy_run *run = calloc(1, sizeof *run);
    if (!run)
        bench_fail("out of memory");
    for (struct copy_lane *lane = run->lanes; lane < run->lanes + CONTENDER_STREAMS; lane++) {
        check(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking));
        check(cudaMalloc(&lane->input, workload->layout.size));
        check(cudaMalloc(&lane->mask, workload->byte_masks[0].size));
        check(cudaMalloc(&lane->output, workload->layout.size));
        pin(&lane->result, workload->layout.size);
    }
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
