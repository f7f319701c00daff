/* The daemon proper: the control loop, and what its methods share. The loop's thread alone. */
#pragma once

#include <sys/queue.h>

#include "daemon/events.h"
#include "daemon/ledger.h"
#include "daemon/watchdog.h"

struct control {
    uv_loop_t loop;
    uv_signal_t signals[3];
    struct service service;
    struct events events;
    struct sockets sockets;
    struct watchdog watchdog;
    struct ledger ledger;                 /* the worker reads it while a change is applied */
    cJSON *differences;                   /* the ledger's, once they have been asked for */
    STAILQ_HEAD(, queued_change) changes; /* the first is being applied */
    bool reload_is_queued;                /* by SIGHUP */

    /* The worker sets it while a change may have made rings that the rights in force predate. */
    _Atomic bool rights_are_changing;
};

/* Serves until SIGTERM or SIGINT. */
bool control_run(const struct origins *origins, const char *runtime_dir, const char *engine,
                 struct error *error);

/* changes.c. The first puts the ledger in force at the start, and blocks. */
bool changes_begin(struct control *control, struct error *error);
void changes_reload(struct control *control);
const cJSON *changes_differences(struct control *control);
