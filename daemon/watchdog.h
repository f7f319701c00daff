/* Watches the cameras' progress, and speaks for the daemon to systemd. The loop's thread alone,
 * which is thereby watched too. A camera that has no frames to give is not stuck. */
#pragma once

#include <uv.h>

#include "daemon/service.h"

struct watchdog {
    uv_timer_t timer;
    struct service *service;
    int64_t longest_period_ms;
    int64_t period_ms;
    bool pings;
    bool has_manager;
    char status[512]; /* as systemd last heard it */
};

/* Tells systemd that the daemon is ready. The timer does not keep the loop alive. */
void watchdog_start(struct watchdog *watchdog, uv_loop_t *loop, struct service *service);

/* Takes one that is zeroed too. */
void watchdog_close(struct watchdog *watchdog);
