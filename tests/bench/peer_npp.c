#include <npp.h>

#include "core/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/npp_peer.h"

/* Rows before and after the frame, for the filters that have no rule for borders. */
#define MARGIN_ROWS 16
#define ADAPTIVE_OFFSET 3

enum {
    MOST_RUNS = 200,
    LEAST_RUNS = 3,
    ENOUGH_US = 200000
};

struct npp_run {
    const struct npp_job *job;
    NppStreamContext context;
    Npp8u *input;
    Npp8u *output;
    Npp8u *spare;
    NppiSize size;
    int step;
};

static void check(int status)
{
    if (status != 0)
        bench_fail("NPP or CUDA failed with status %d", status);
}

static NppStreamContext make_context(void)
{
    struct cudaDeviceProp device;
    NppStreamContext context = {.nStreamFlags = cudaStreamNonBlocking};
    check(cudaGetDeviceProperties(&device, 0));
    check(cudaStreamCreateWithFlags(&context.hStream, cudaStreamNonBlocking));
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

static NppStatus convert(const struct npp_run *run)
{
    const struct image_layout *input = run->job->input;
    int step = (int)run->job->output.plane[0].stride;
    if (input->shape.format->model == MODEL_BAYER)
        return nppiCFAToRGB_8u_C1C3R_Ctx(
            run->input, run->step, run->size, (NppiRect){0, 0, run->size.width, run->size.height},
            run->output, step, NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, run->context);
    if (input->shape.format->model == MODEL_RGB)
        return nppiRGBToGray_8u_C3C1R_Ctx(run->input, run->step, run->output, step, run->size,
                                          run->context);
    if (input->shape.format->planes == 1)
        return nppiYCbCr422ToRGB_8u_C2C3R_Ctx(run->input, run->step, run->output, step, run->size,
                                              run->context);
    const Npp8u *planes[] = {run->input, run->input + input->plane[1].offset,
                             run->input + input->plane[2].offset};
    int steps[] = {run->step, (int)input->plane[1].stride, (int)input->plane[2].stride};
    return nppiYCbCr420ToRGB_8u_P3C3R_Ctx(planes, steps, run->output, step, run->size,
                                          run->context);
}

static NppStatus resize(const struct npp_run *run, const Npp8u *from, NppiSize from_size, Npp8u *to,
                        NppiSize to_size, int enlarging)
{
    return nppiResize_8u_C1R_Ctx(
        from, from_size.width, from_size, (NppiRect){0, 0, from_size.width, from_size.height}, to,
        to_size.width, to_size, (NppiRect){0, 0, to_size.width, to_size.height},
        to_size.width < from_size.width ? NPPI_INTER_SUPER : enlarging, run->context);
}

static NppStatus extreme(const struct npp_run *run, NppiSize window, NppiPoint anchor)
{
    const NppiPoint origin = {0, 0};
    bool erodes = run->job->work == NPP_ERODE;
    if (window.width == 3)
        return (erodes ? nppiErode3x3Border_8u_C1R_Ctx : nppiDilate3x3Border_8u_C1R_Ctx)(
            run->input, run->step, run->size, origin, run->output, run->step, run->size,
            NPP_BORDER_REPLICATE, run->context);
    return (erodes ? nppiFilterMinBorder_8u_C1R_Ctx : nppiFilterMaxBorder_8u_C1R_Ctx)(
        run->input, run->step, run->size, origin, run->output, run->step, run->size, window, anchor,
        NPP_BORDER_REPLICATE, run->context);
}

static NppStatus filter(const struct npp_run *run)
{
    const struct npp_job *job = run->job;
    const NppiPoint origin = {0, 0};
    NppiSize window = {2 * job->size + 1, 2 * job->size + 1};
    NppiPoint anchor = {job->size, job->size};
    NppiSize output = {(int)job->output.shape.width, (int)job->output.shape.height};
    switch (job->work) {
    case NPP_CONVERT:
        return convert(run);
    case NPP_BOX:
        return nppiFilterBoxBorder_8u_C1R_Ctx(run->input, run->step, run->size, origin, run->output,
                                              run->step, run->size, window, anchor,
                                              NPP_BORDER_REPLICATE, run->context);
    case NPP_GAUSSIAN:
        return nppiFilterGaussBorder_8u_C1R_Ctx(
            run->input, run->step, run->size, origin, run->output, run->step, run->size,
            job->size == 4 ? NPP_MASK_SIZE_9_X_9 : NPP_MASK_SIZE_15_X_15, NPP_BORDER_REPLICATE,
            run->context);
    case NPP_MEDIAN:
        return nppiFilterMedian_8u_C1R_Ctx(run->input, run->step, run->output, run->step, run->size,
                                           window, anchor, run->spare, run->context);
    case NPP_SOBEL:
        check(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
            run->input, run->step, run->size, origin, NULL, 0, NULL, 0, (Npp16s *)run->spare,
            2 * run->step, NULL, 0, run->size, NPP_MASK_SIZE_3_X_3, nppiNormL2,
            NPP_BORDER_REPLICATE, run->context));
        return nppiConvert_16s8u_C1R_Ctx((Npp16s *)run->spare, 2 * run->step, run->output,
                                         run->step, run->size, run->context);
    case NPP_ADAPTIVE:
        return nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx(
            run->input, run->step, run->size, origin, run->output, run->step, run->size, window,
            ADAPTIVE_OFFSET, 255, 0, NPP_BORDER_REPLICATE, run->context);
    case NPP_PIXELATE:
        window = (NppiSize){output.width / job->size, output.height / job->size};
        check(resize(run, run->input, run->size, run->spare, window, 0));
        return resize(run, run->spare, window, run->output, output, NPPI_INTER_NN);
    case NPP_RESIZE:
        return resize(run, run->input, run->size, run->output, output, NPPI_INTER_LINEAR);
    default:
        return extreme(run, window, anchor);
    }
}

double npp_time(const struct npp_job *job, const struct mapping *frames, size_t count,
                uint8_t *output)
{
    const struct image_layout *input = job->input;
    struct npp_run run = {job, make_context(),
                          .size = {(int)input->shape.width, (int)input->shape.height},
                          .step = (int)input->plane[0].stride};
    size_t margin = (size_t)MARGIN_ROWS * run.step;
    Npp32u spare_bytes = 0;
    if (job->work == NPP_MEDIAN)
        check(nppiFilterMedianGetBufferSize_8u_C1R_Ctx(
            run.size, (NppiSize){2 * job->size + 1, 2 * job->size + 1}, &spare_bytes, run.context));
    check(cudaMalloc((void **)&run.input, input->size + 2 * margin));
    check(cudaMalloc((void **)&run.output, job->output.size));
    check(cudaMalloc((void **)&run.spare, MAX(spare_bytes, 2 * input->size)));
    run.input += margin;

    double times[MOST_RUNS];
    size_t runs = 0;
    for (int64_t until_us = clock_us() + ENOUGH_US;
         runs < LEAST_RUNS || (runs < MOST_RUNS && clock_us() < until_us); runs++) {
        int64_t start_ns = clock_ns();
        check(cudaMemcpyAsync(run.input, frames[runs % count].host, input->size,
                              cudaMemcpyHostToDevice, run.context.hStream));
        check(filter(&run));
        check(cudaMemcpyAsync(output, run.output, job->output.size, cudaMemcpyDeviceToHost,
                              run.context.hStream));
        check(cudaStreamSynchronize(run.context.hStream));
        times[runs] = (double)(clock_ns() - start_ns) / 1000;
    }
    check(cudaFree(run.input - margin));
    check(cudaFree(run.output));
    check(cudaFree(run.spare));
    check(cudaStreamDestroy(run.context.hStream));
    return bench_median(times, runs);
}
