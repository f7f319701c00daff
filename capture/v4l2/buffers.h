/* A device's buffers, by one of the capture paths. One thread. */
#pragma once

#include "capture/pool.h"
#include "capture/v4l2/grant.h"

/* What the driver writes into. */
enum path_pages {
    PAGES_OF_ENGINE,
    PAGES_OF_OURS,
    PAGES_OF_DRIVER
};

/* How a frame gets from there to the engine. */
enum path_step {
    STEP_NONE,
    STEP_COPY,
    STEP_DECODE,
    STEP_CONVERT /* by libv4l2, and then a copy */
};

struct capture_path {
    const char *name;
    enum path_pages pages;
    enum path_step step;
};

/* The caller sets the first four, and zeroes the rest. What they point to must outlive it. */
struct device_buffers {
    const struct device *device;
    const struct grant *grant;
    const struct allocator *allocator;
    size_t frame_bytes; /* as the engine gets it */

    const struct capture_path *path; /* NULL when stopped */
    unsigned count;
    struct pool pool;                   /* from the engine's allocator */
    struct mapping mapped[MAX_BUFFERS]; /* our pages, or the driver's */
};

/* A buffer that the driver has given back. */
struct filled_buffer {
    uint32_t index;
    uint32_t flags;
    uint32_t sequence;
    int64_t timestamp_us;
    size_t offset[MAX_PLANES]; /* of the payload, in each memory plane */
    size_t payload[MAX_PLANES];
};

/* Sets up, queues and starts streaming; drivers refuse a path at any of those steps.
 * After a failure the device is ready for another try. */
bool buffers_start(struct device_buffers *buffers, const struct capture_path *path, unsigned count,
                   struct error *error);
void buffers_stop(struct device_buffers *buffers);

bool buffers_queue(struct device_buffers *buffers, uint32_t index, struct error *error);

/* Fails with EAGAIN if no buffer is ready. */
bool buffers_dequeue(struct device_buffers *buffers, struct filled_buffer *filled,
                     struct error *error);

/* The frame where the engine can reach it. Not for paths that decode. */
struct mapping buffers_lend(struct device_buffers *buffers, const struct filled_buffer *filled);
