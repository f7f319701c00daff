#include "daemon/pace.h"

#include <math.h>

#define SLOW_JOB_US 1000

/* A job may be long only because it waited for another's, so one counts for little. */
#define MOST_SLOWING 1.5

int64_t pace_turn(double ceiling_fps, double camera_fps, int64_t time_us)
{
    /* Turns begin a little before the frames that are due in them, which may be early. */
    double seconds = (double)time_us / 1e6 + 0.25 / fmax(camera_fps, ceiling_fps);
    return 1 + (int64_t)floor(seconds * ceiling_fps);
}

void pace_note_job(struct pace *pace, double job_us)
{
    pace->last_us = job_us;
    pace->least_us = pace->least_us > 0 ? fmin(job_us, MOST_SLOWING * pace->least_us) : job_us;
}

bool pace_is_slow(const struct pace *pace)
{
    return pace->least_us >= SLOW_JOB_US;
}

bool pace_may_linger(const struct pace *pace, double camera_fps)
{
    return pace->last_us == 0 || pace->last_us * camera_fps > 1e6;
}
