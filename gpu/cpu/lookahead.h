/* Asks for the parts of the frames that later tasks will touch. Under a mask they are short pieces,
 * which the hardware does not foresee. It asks a little at a time, so that they arrive while the
 * processor computes. */
#pragma once

#include "gpu/graph/worklist.h"

struct lookahead {
    const struct worklist *list;
    const struct bound_stage *stages;
    const struct stage_frame *frame;
    const struct task *next; /* the first that has not been begun */
    float bytes_a_sample;
    ptrdiff_t credit; /* bytes that are due */

    /* What is left of the task that has been begun. */
    const uint8_t *row;
    int rows;
    int row_bytes;
    uint32_t stride;
};

void lookahead_start(struct lookahead *ahead, const struct worklist *list,
                     const struct bound_stage *stages, const struct stage_frame *frame);

/* Before this many samples of the list's tasks are worked on. */
void lookahead_advance(struct lookahead *ahead, int samples);
