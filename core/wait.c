#include "core/wait.h"

#include <sched.h>

#include "core/base.h"
#include "core/clock.h"

int wait_for_fds(struct pollfd *fds, size_t count, int64_t deadline_us)
{
    if (deadline_us == NEVER)
        return ppoll(fds, count, NULL, NULL);
    int64_t left_us = deadline_us - clock_us();
    struct timespec timeout = timespec_from_us(MAX(left_us, 0));
    return ppoll(fds, count, &timeout, NULL);
}

int wait_for_frames(struct pollfd *fds, size_t count, int64_t deadline_us, int64_t *last_wait_us)
{
    int64_t started_us = clock_us();
    int ready = 0;
    if (*last_wait_us < SPIN_US) {
        int64_t until_us = MIN(deadline_us, started_us + SPIN_US);
        /* Yielding lets the other side run if it shares this core. */
        while ((ready = poll(fds, count, 0)) == 0 && clock_us() < until_us)
            sched_yield();
    }
    if (ready == 0)
        ready = wait_for_fds(fds, count, deadline_us);
    *last_wait_us = ready > 0 ? clock_us() - started_us : NEVER;
    return ready;
}

int64_t deadline_after(int timeout_ms)
{
    return timeout_ms < 0 ? NEVER : clock_us() + (int64_t)timeout_ms * 1000;
}
