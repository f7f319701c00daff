/* The CPU engine's programs. */
#pragma once

#include "gpu/engine.h"

extern const struct program_class cpu_point_program;
extern const struct program_class cpu_staged_program;

/* One job, ready to run on any thread. */
struct cpu_job {
    void (*run)(const struct cpu_job *own);
    void *program;
    struct job job;
    const struct cover *cover; /* in place of the plan's */
};

/* Runs it now, or on the queue's own thread. */
void cpu_queue_run(void *queue, struct cpu_job own);
