/* Frame times for sources that have no clock of their own. The source's thread alone. */
#pragma once

#include "capture/source.h"

struct pacer {
    bool is_unpaced;
    int64_t start_us;
    uint64_t next; /* the frame time that comes next, counted from the start */
};

/* Gives the source a descriptor that is readable when a frame is due. */
bool pacer_start(struct pacer *pacer, struct source *source, bool is_unpaced, struct error *error);

/* If a frame is due, sets its timestamp and its number. As with a camera, frames queue up to the
 * number of buffers; older ones are dropped as late. */
bool pacer_take(struct pacer *pacer, struct source *source, struct frame *frame);
