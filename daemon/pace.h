/* Which frames a pipeline takes under its ceiling, and how long its jobs are. Plain values. */
#pragma once

#include "core/base.h"

/* Zeroed, it knows nothing. */
struct pace {
    int64_t taken_turn; /* the last in which it took a frame */
    int64_t shed_turn;  /* the last in which it gave one up */
    double last_us;     /* that a job took */
    double least_us;    /* that its recent jobs took */
};

/* A camera's time is cut into turns, from 1, and a pipeline takes the first frame that it can in
 * each. So pipelines with one ceiling take the same frames. `time_us` is from the first frame. */
int64_t pace_turn(double ceiling_fps, double camera_fps, int64_t time_us);

void pace_note_job(struct pace *pace, double job_us);

/* Whether its jobs keep being so long that they should give way to others on a GPU. */
bool pace_is_slow(const struct pace *pace);

/* Whether its next job may still have its frame when the camera gives another. */
bool pace_may_linger(const struct pace *pace, double camera_fps);
