/* A line on the terminal that tells how far a long batch has come. Any thread may step it. */
#pragma once

#include <stdatomic.h>

#include "core/base.h"

struct progress {
    uint64_t total; /* may be an estimate */
    int64_t started_us;
    _Atomic uint64_t done;
    _Atomic int64_t due_us; /* NEVER unless standard error is a terminal */
    _Atomic bool is_shown;
};

void progress_init(struct progress *progress, uint64_t total);
void progress_step(struct progress *progress);

/* Erases the line. */
void progress_finish(struct progress *progress);
