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

/* The control socket. Good until the next call. */
const char *live_socket(const struct live_daemon *daemon);

/* Starts a program that ends with the benchmark; its standard output is `output` unless that is -1.
 * `arguments` end with NULL. */
pid_t live_spawn(const char *const *arguments, int output);

/* Ends a child, and waits for it. */
void live_end(pid_t child);

/* The CPU time that a process has used so far, in all its threads. */
double live_cpu_us(pid_t process);

/* Ends the run if a library call failed. */
void live_check(int result);
