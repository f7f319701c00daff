/* A device's buffers, by one of the capture paths. One thread. */
#pragma once

#include "capture/pool.h"
#include "capture/v4l2/device.h"

struct capture_path {
    const char *name;
    enum v4l2_memory memory;
    bool copies; /* from the driver's buffer into one that the engine can reach */
};

/* Best first, ending with a row whose name is NULL. */
extern const struct capture_path capture_paths[];

struct device_buffers {
    const struct capture_path *path; /* NULL when stopped */
    const struct allocator *allocator;
    int fd;
    unsigned count;
    struct pool pool;                   /* ours */
    struct mapping mapped[MAX_BUFFERS]; /* the driver's */
};

/* Sets up, queues and starts streaming; drivers refuse a path at any of those steps.
 * After a failure the device is ready for another try. */
bool buffers_start(struct device_buffers *buffers, int fd, const struct capture_path *path,
                   const struct device_mode *mode, const struct source_setup *setup,
                   struct error *error);
void buffers_stop(struct device_buffers *buffers);

bool buffers_queue(struct device_buffers *buffers, uint32_t index, struct error *error);

/* The first `size` bytes of a dequeued buffer, where the engine can reach them. */
struct mapping buffers_lend(struct device_buffers *buffers, uint32_t index, size_t size);
