/* Runs the kernels' phases on the host, a thread at a time, where the .cu files put barriers. */
#include <stdlib.h>

#include "gpu/cuda/point_phases.h"
#include "tests/standin/standin.h"

_Atomic uint64_t standin_bytes_fetched;

struct chunk chunk_fetch(const uint8_t *address)
{
    if (standin_check_address(address, sizeof(struct chunk)))
        standin_bytes_fetched += sizeof(struct chunk);
    return chunk_load(address);
}

/* Backwards, since no order is promised. */
#define EACH_THREAD(self, phase)                            \
    for ((self).index = POINT_THREADS; (self).index-- > 0;) \
    phase

static void move(struct point_thread self)
{
    if (self.launch->pass.sample == SAMPLE_U8)
        point_move(self, SAMPLE_U8, self.launch->prefetches);
    else if (self.launch->pass.sample == SAMPLE_U16)
        point_move(self, SAMPLE_U16, self.launch->prefetches);
    else
        point_move(self, SAMPLE_F32, self.launch->prefetches);
}

static void run_point(const void *argument)
{
    const struct point_launch *launch = argument;
    static struct point_block block;
    standin_check_address(launch->report, sizeof *launch->report);
    if (launch->batches > 0)
        standin_check_address(launch->output, 1);
    for (uint32_t index = launch->blocks; index-- > 0;) {
        struct point_thread self = {.launch = launch, .block = &block, .batch = index};
        memset(&block, 0xa5, sizeof block);
        EACH_THREAD(self, point_begin(self));
        for (; self.batch < launch->batches; self.batch += launch->blocks) {
            EACH_THREAD(self, point_fetch(self));
            EACH_THREAD(self, point_list(self));
            EACH_THREAD(self, move(self));
        }
        EACH_THREAD(self, point_report(self));
    }
}

cudaError_t point_launch_start(const struct point_launch *launch, cudaStream_t stream)
{
    return standin_launch(stream, run_point, launch, sizeof *launch);
}
