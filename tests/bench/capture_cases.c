/* What capture costs on the host: decoding MJPEG, and the path that copies. */
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

#include "capture/jpeg.h"
#include "capture/scene.h"
#include "capture/v4l2/buffers.h"
#include "core/clock.h"
#include "tests/bench/bench.h"

enum {
    WIDTH = 1920,
    HEIGHT = 1080,
    STEPS = 120,
    BUFFERS = 6,
    JPEG_QUALITY = 85,
};

static void require(bool succeeded, const struct error *error)
{
    if (!succeeded)
        bench_fail("%s", error->message);
}

static void make_pool(struct pool *pool, size_t size)
{
    struct error error;
    require(pool_init(pool, &host_allocator, BUFFERS, size, &error), &error);
}

static double microseconds_since(int64_t start_ns)
{
    return (double)(clock_ns() - start_ns) / 1000;
}

/* The built-in scene with a sensor's noise, without which it would decode unlike a camera's. */
static uint8_t *make_jpeg(int sampling, unsigned long *size)
{
    struct image_layout layout =
        image_layout_strided((struct image_shape){format_find("rgb24"), WIDTH, HEIGHT}, 0);
    struct error error;
    uint8_t *rgb = allocate(1, layout.size, &error);
    require(rgb, &error);
    scene_draw(&layout, rgb, 1);
    unsigned seed = 1;
    for (size_t index = 0; index < layout.size; index++) {
        int value = rgb[index] + rand_r(&seed) % 12;
        rgb[index] = (uint8_t)MIN(value, 255);
    }
    uint8_t *jpeg = NULL;
    tjhandle encoder = tjInitCompress();
    if (tjCompress2(encoder, rgb, WIDTH, 0, HEIGHT, TJPF_RGB, &jpeg, size, sampling, JPEG_QUALITY,
                    0))
        bench_fail("cannot make a JPEG: %s", tjGetErrorStr2(encoder));
    tjDestroy(encoder);
    free(rgb);
    return jpeg;
}

static void check_planes(const struct image_layout *layout, const uint8_t *pixels,
                         const uint8_t *planes)
{
    const struct format *format = layout->shape.format;
    for (unsigned channel = 0; channel < format->channels; channel++)
        for (uint32_t y = 0; y<HEIGHT; y += channel> 0 ? format->group_height : 1)
            for (uint32_t x = 0; x<WIDTH; x += channel> 0 ? format->group_width : 1)
                if (image_read_pixel(layout, pixels, x, y).channel[channel] != *planes++)
                    bench_fail("the decoded frame differs from libjpeg-turbo's at %u, %u", x, y);
}

/* Both sides go round as many buffers as a camera has, and take turns. */
static void run_mjpeg_case(const char *name, int sampling)
{
    if (!bench_wants(name))
        return;
    unsigned long size = 0;
    uint8_t *jpeg = make_jpeg(sampling, &size);
    struct jpeg_decoder decoder;
    struct error error;
    struct source_request request = {.color_matrix = -1, .color_range = -1};
    require(jpeg_decoder_init(&decoder, &(struct jpeg_header){WIDTH, HEIGHT, sampling}, &request,
                              &error),
            &error);
    struct pool ours;
    struct pool theirs;
    make_pool(&ours, decoder.layout.size);
    make_pool(&theirs, tjBufSizeYUV2(WIDTH, 1, HEIGHT, sampling));
    tjhandle peer = tjInitDecompress();
    double times[2][STEPS];
    for (size_t step = 0; step < STEPS; step++) {
        int64_t start_ns = clock_ns();
        if (jpeg_decode(&decoder, jpeg, size, ours.buffer[step % BUFFERS].host) != JPEG_DECODED)
            bench_fail("%s: the frame did not decode", name);
        times[0][step] = microseconds_since(start_ns);
        start_ns = clock_ns();
        if (tjDecompressToYUV2(peer, jpeg, size, theirs.buffer[step % BUFFERS].host, 0, 1, 0, 0))
            bench_fail("%s: %s", name, tjGetErrorStr2(peer));
        times[1][step] = microseconds_since(start_ns);
    }
    check_planes(&decoder.layout, ours.buffer[0].host, theirs.buffer[0].host);
    bench_report((struct outcome){name, bench_median(times[0], STEPS), "libjpeg-turbo to planes",
                                  bench_median(times[1], STEPS), 1 / 1.1});
    tjDestroy(peer);
    pool_finish(&ours);
    pool_finish(&theirs);
    jpeg_decoder_finish(&decoder);
    tjFree(jpeg);
}

/* The work between DQBUF and the engine. Plain pages stand for the driver's. */
static void run_copy_case(const char *name)
{
    if (!bench_wants(name))
        return;
    const size_t size = (size_t)WIDTH * HEIGHT * 2;
    struct capture_path path = {"mmap-copy", PAGES_OF_DRIVER, STEP_COPY};
    struct device_buffers buffers = {.frame_bytes = size, .path = &path};
    struct pool driver;
    struct pool theirs;
    make_pool(&buffers.pool, size);
    make_pool(&driver, size);
    make_pool(&theirs, size);
    for (int index = 0; index < BUFFERS; index++) {
        buffers.mapped[index] = driver.buffer[index];
        memset(driver.buffer[index].host, index + 1, size);
    }
    double times[2][STEPS];
    for (uint32_t step = 0; step < STEPS; step++) {
        int64_t start_ns = clock_ns();
        buffers_lend(&buffers, &(struct filled_buffer){.index = step % BUFFERS});
        times[0][step] = microseconds_since(start_ns);
        /* Half a round on, so that neither side finds its source in the cache. */
        uint32_t other = (step + BUFFERS / 2) % BUFFERS;
        start_ns = clock_ns();
        memcpy(theirs.buffer[other].host, driver.buffer[other].host, size);
        times[1][step] = microseconds_since(start_ns);
    }
    for (int index = 0; index < BUFFERS; index++)
        if (memcmp(buffers.pool.buffer[index].host, theirs.buffer[index].host, size) != 0)
            bench_fail("%s: the copy differs", name);
    bench_report((struct outcome){name, bench_median(times[0], STEPS), "memcpy",
                                  bench_median(times[1], STEPS), 1 / 1.2});
    pool_finish(&buffers.pool);
    pool_finish(&driver);
    pool_finish(&theirs);
}

void run_capture_cases(void)
{
    run_mjpeg_case("capture-mjpeg-422", TJSAMP_422);
    run_mjpeg_case("capture-mjpeg-420", TJSAMP_420);
    run_copy_case("capture-copy");
}
