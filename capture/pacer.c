#include "capture/pacer.h"

#include <math.h>
#include <sys/timerfd.h>

#include "core/clock.h"

static int64_t frame_time_us(const struct pacer *pacer, const struct source *source)
{
    return pacer->start_us + llround((double)pacer->next * 1e6 / source->fps);
}

/* Setting the timer also clears it. */
static void set_timer(const struct pacer *pacer, const struct source *source)
{
    struct itimerspec due = {.it_value = timespec_from_us(frame_time_us(pacer, source))};
    timerfd_settime(source->fd, TFD_TIMER_ABSTIME, &due, NULL);
}

bool pacer_start(struct pacer *pacer, struct source *source, bool is_unpaced, struct error *error)
{
    source->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (source->fd < 0)
        return fail_errno(error, "cannot create a timer");
    *pacer = (struct pacer){.is_unpaced = is_unpaced, .start_us = clock_us()};
    source->waits = is_unpaced;
    set_timer(pacer, source);
    if (is_unpaced)
        pacer->start_us = 0;
    return true;
}

bool pacer_take(struct pacer *pacer, struct source *source, struct frame *frame)
{
    if (!pacer->is_unpaced) {
        int64_t behind_us = clock_us() - frame_time_us(pacer, source);
        if (behind_us < 0)
            return false;
        uint64_t due = (uint64_t)((double)behind_us * source->fps / 1e6) + 1;
        if (due > source->capacity) {
            source->dropped[DROP_LATE] += due - source->capacity;
            pacer->next += due - source->capacity;
        }
    }
    frame->timestamp_us = frame_time_us(pacer, source);
    frame->clock = pacer->is_unpaced ? CLOCK_OF_SOURCE : CLOCK_OF_HOST;
    frame->driver_sequence = pacer->next++;
    if (!pacer->is_unpaced)
        set_timer(pacer, source);
    return true;
}
