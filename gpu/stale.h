/* What is stale in each slot of a ring, so that `clear` and `hold` cost the mask's area and not
 * the frame's. An engine divides the output into parts, and keeps a bit for each in each slot.
 * All start stale. */
#pragma once

#include "gpu/point.h"

/* Each has a bit for each of some parts. */
struct stale_change {
    uint64_t written;         /* by the job */
    uint64_t stale;           /* in its slot, afterwards */
    uint64_t stale_elsewhere; /* from now on, in every other slot: all the masked ones, or none */
};

/* For a job whose mask touches the `masked` parts, in a slot where the `stale` ones are. */
PORTABLE struct stale_change stale_change(enum outside outside, uint64_t stale, uint64_t masked)
{
    struct stale_change change = {stale | masked, masked, 0};
    if (outside == OUTSIDE_KEEP)
        change.stale = change.written;
    if (outside == OUTSIDE_HOLD) {
        change.stale = 0;
        change.stale_elsewhere = masked;
    }
    return change;
}
