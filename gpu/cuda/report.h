/* How a kernel tells the host that it has finished, which the host sees sooner than an event. */
#pragma once

#include "gpu/cuda/portable.h"

/* A report is one word, so that it arrives whole: the blocks that finished, and the runs that
 * they loaded and stored. It is 0 until the job is complete. */
enum {
    REPORT_RUN_BITS = 26,
    REPORT_BLOCKS_SHIFT = 2 * REPORT_RUN_BITS
};

/* By one thread of each block, after the block's work. The last to come tells the host.
 * `tally` is on the device, and is 0 between jobs. */
PORTABLE void report_block(unsigned long long *tally, unsigned long long *report, uint32_t blocks,
                           uint32_t runs_loaded, uint32_t runs_stored)
{
    unsigned long long share = 1ull << REPORT_BLOCKS_SHIFT |
                               (unsigned long long)runs_loaded << REPORT_RUN_BITS | runs_stored;
    fence_device();
    unsigned long long total = atomic_add_wide(tally, share) + share;
    if (total >> REPORT_BLOCKS_SHIFT != blocks)
        return;
    *tally = 0;
    fence_system();
    *(volatile unsigned long long *)report = total;
}
