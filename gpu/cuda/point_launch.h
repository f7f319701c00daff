/* The point kernel's arguments, and how its work is divided.
 *
 * A block takes a batch of bands that are spread over the whole frame, so that any mask loads the
 * blocks evenly. It fetches their mask rows, lists the 128-byte lines that need work, and moves
 * those, 16 bytes a thread. Each half of a line is a run, and is loaded or stored only if needed.
 */
#pragma once

#include <cuda_runtime_api.h>

#include "core/outline.h"
#include "gpu/cuda/device_cover.h"
#include "gpu/cuda/report.h"
#include "gpu/cuda/stale_map.h"
#include "gpu/plan.h"

enum {
    CHUNK_BYTES = 16,
    LINE_BYTES = 2 * RUN_BYTES,
    LINE_THREADS = LINE_BYTES / CHUNK_BYTES,

    /* What a block's shared memory holds. One band of the widest frame fits. */
    BATCH_MASK_BYTES = 8192,
    BATCH_LINES = 2048,
    BATCH_BANDS = 256,

    /* Many threads list the lines, since that is quick only when each takes one. Few move them:
     * with more than about 256 KB in flight, reads crowd out the writes that could overlap them. */
    POINT_THREADS = 512,
    POINT_MOVERS = 32,
    PREFETCH_DEPTH = 2, /* loads that a mover has in flight while it works on an earlier one */
};

struct strip_address {
    size_t input_offset;
    size_t output_offset;
    uint32_t input_step; /* from band to band */
    uint32_t output_step;
    uint32_t row_bytes;
    uint32_t first_line; /* among its band's */

    /* For each sample from a unit's start; a chunk may start inside a unit. */
    uint8_t pixel_of[CHUNK_BYTES + MAX_CHANNELS];
    uint8_t channel_of[CHUNK_BYTES + MAX_CHANNELS];
};

struct point_launch {
    /* These change with each job. */
    const uint8_t *input;
    uint8_t *output;
    const uint8_t *mask;
    uint8_t *mask_copy; /* if not NULL, the mask is kept here on the device */
    struct device_cover cover;
    unsigned long long *tally;  /* on the device; 0 between jobs */
    unsigned long long *report; /* on the host */
    uint32_t slot;

    uint32_t blocks;
    bool prefetches;
    uint32_t batches;
    uint32_t batch_places; /* stale bytes: one a line, rounded up to whole chunks */
    uint32_t band_lines;
    uint32_t mask_row_bytes;
    struct stale_map stale;
    uint8_t *held; /* under `hold`: the last results, laid out like the output */
    struct strip_address strips[MAX_STRIPS];
    struct point_pass pass;
    struct outline outline; /* the job's */
};

#ifdef __cplusplus
extern "C" {
#endif

/* Sets everything that follows from the plan, and leaves the pointers NULL. */
void point_launch_init(struct point_launch *launch, const struct plan *plan, bool prefetch);

cudaError_t point_launch_start(const struct point_launch *launch, cudaStream_t stream,
                               int priority);

#ifdef __cplusplus
}
#endif
