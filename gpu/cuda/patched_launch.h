/* The patched kernel's arguments. A block takes one patch after another (see patchwork.h): it asks
 * for all that the patch needs of the frame at once, and runs the stages in its shared memory. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cuda/device_cover.h"
#include "gpu/graph/patchwork.h"

struct patched_launch {
    /* These change with each job. */
    struct stage_frame frame;
    const struct patch *patches;
    uint32_t patch_count;
    uint32_t blocks;
    bool mask_is_far;           /* on the host */
    unsigned long long *tally;  /* see report.h */
    unsigned long long *report; /* on the host */
    struct device_cover cover;

    /* With too many reads in flight, they crowd out the writes that could overlap them. */
    uint32_t *fetched;       /* counts the patches whose pixels have come, from job to job */
    uint32_t fetched_before; /* that count as the job starts */
    uint32_t fetches_in_flight;

    struct patch_layout layout;
    uint32_t mask_row_bytes;
    const struct patch_stage *stages;
    const struct patch_reach *column_reaches;
    const struct patch_reach *row_reaches;
};

#ifdef __cplusplus
extern "C" {
#endif

/* Once for each GPU. */
cudaError_t patched_launch_prepare(void);

cudaError_t patched_launch_start(const struct patched_launch *launch, cudaStream_t stream,
                                 int priority);

#ifdef __cplusplus
}
#endif
