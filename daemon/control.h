/* The daemon proper: the control loop, and what its methods share. The loop's thread alone. */
#pragma once

#include <sys/queue.h>

#include "daemon/events.h"
#include "daemon/service.h"

struct control {
    uv_loop_t loop;
    uv_signal_t signals[2];
    struct service service;
    struct events events;
    struct server *server;                /* NULL once it is stopping */
    const char *folder;                   /* where relative paths start */
    STAILQ_HEAD(, queued_change) changes; /* the first is being applied */
};

/* Serves until SIGTERM or SIGINT. */
bool control_run(struct settings *settings, const char *folder, const char *runtime_dir,
                 const struct engine_choice *choice, struct error *error);
