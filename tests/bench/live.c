#include "tests/bench/live.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/bench.h"

void live_check(int result)
{
    if (result != FRISKET_OK)
        bench_fail("%s", frisket_error());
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
    daemon->pid = fork();
    if (daemon->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execl(program, program, "--config", path, "--engine", engine, "--runtime-dir",
              daemon->folder, NULL);
        _exit(127);
    }
    char socket[64];
    snprintf(socket, sizeof socket, "%s/control.sock", daemon->folder);
    while (frisket_connect(socket, &daemon->connection) != FRISKET_OK) {
        if (daemon->pid < 0 || waitpid(daemon->pid, NULL, WNOHANG) != 0)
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
    kill(daemon->pid, SIGTERM);
    waitpid(daemon->pid, NULL, 0);
    rmdir(daemon->folder);
}
