#include "tests/bench/live.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/bench/bench.h"

void live_check(int result)
{
    if (result != FRISKET_OK)
        bench_fail("%s", frisket_error());
}

const char *live_socket(const struct live_daemon *daemon)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/control.sock", daemon->folder);
    return path;
}

pid_t live_spawn(const char *const *arguments, int output)
{
    pid_t child = fork();
    if (child < 0)
        bench_fail("cannot start %s", arguments[0]);
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    execvp(arguments[0], (char *const *)arguments);
    _exit(127);
}

void live_end(pid_t child)
{
    kill(child, SIGTERM);
    waitpid(child, NULL, 0);
}

double live_cpu_us(pid_t process)
{
    clockid_t clock = 0;
    struct timespec used;
    if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &used) != 0)
        bench_fail("process %d has ended", process);
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

void live_start(struct live_daemon *daemon, const char *engine, const char *config)
{
    *daemon = (struct live_daemon){.folder = "/tmp/frisket-bench-XXXXXX"};
    char path[64];
    FILE *file = NULL;
    if (mkdtemp(daemon->folder) && snprintf(path, sizeof path, "%s/quiet.json", daemon->folder) > 0)
        file = fopen(path, "we");
    if (!file || fputs("{\"log_level\": \"error\"}", file) < 0 || fclose(file) != 0)
        bench_fail("cannot write a config in /tmp");
    const char *program = bench_built_path("frisketd");
    daemon->pid = live_spawn((const char *[]){program, "--config", path, "--engine", engine,
                                              "--runtime-dir", daemon->folder, NULL},
                             -1);
    while (frisket_connect(live_socket(daemon), &daemon->connection) != FRISKET_OK) {
        if (waitpid(daemon->pid, NULL, WNOHANG) != 0)
            bench_fail("cannot start %s", program);
        usleep(10000);
    }
    unlink(path);
    char *params = NULL;
    if (asprintf(&params, "{\"patch\": %s}", config) < 0)
        bench_fail("out of memory");
    live_check(frisket_call(daemon->connection, "config.patch", params, NULL));
    free(params);
}

void live_stop(struct live_daemon *daemon)
{
    frisket_close(daemon->connection);
    live_end(daemon->pid);
    rmdir(daemon->folder);
}
