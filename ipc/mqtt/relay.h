/* Carries the daemon's news to a broker, through any number of the daemon's restarts. */
#pragma once

#include <signal.h>

#include "ipc/mqtt/broker.h"

struct relay_settings {
    const char *socket; /* NULL for the default */
    bool sends_results;
    int64_t result_period_us;
    int64_t status_period_us;
};

/* Returns true once *must_stop is set, and fails if the broker is lost. */
bool relay_run(const struct relay_settings *settings, struct broker *broker,
               const volatile sig_atomic_t *must_stop, struct error *error);
