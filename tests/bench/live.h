/* A real frisketd for the benchmark to talk to. */
#pragma once

#include <sys/types.h>

#include "ipc/client/frisket.h"

struct live_daemon {
    pid_t pid;
    char folder[32];
    struct frisket *connection;
};

/* Starts it with an empty config, and then applies `config` as a patch. */
void live_start(struct live_daemon *daemon, const char *engine, const char *config);
void live_stop(struct live_daemon *daemon);

/* Ends the run if a library call failed. */
void live_check(int result);
