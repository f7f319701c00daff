/* `frisketctl web`: what a viewer costs, and that no viewer costs nothing. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/bench/bench.h"
#include "tests/bench/live.h"

#define WATCHED_FRAMES 60
#define SETTLE_US 500000
#define IDLE_US 2000000

struct web {
    pid_t pid;
    int port;
    clockid_t cpu_clock;
};

static void web_start(struct web *web, const struct live_daemon *daemon)
{
    char socket[64];
    snprintf(socket, sizeof socket, "%s/control.sock", daemon->folder);
    const char *program = bench_built_path("frisketctl");
    int ends[2];
    if (pipe(ends) != 0)
        bench_fail("cannot make a pipe");
    web->pid = fork();
    if (web->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDOUT_FILENO);
        execl(program, program, "--socket", socket, "web", "--listen", "0", "--no-token", NULL);
        _exit(127);
    }
    close(ends[1]);
    char line[256] = "";
    if (read(ends[0], line, sizeof line - 1) <= 0 || !strchr(line, ':') ||
        clock_getcpuclockid(web->pid, &web->cpu_clock) != 0)
        bench_fail("cannot start %s", program);
    web->port = (int)strtol(strrchr(line, ':') + 1, NULL, 10);
    close(ends[0]);
}

static double cpu_us(const struct web *web)
{
    struct timespec time;
    clock_gettime(web->cpu_clock, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

/* Asks for what the page's large view does. In HTTP/1.0, the answer does not come in chunks. */
static FILE *open_stream(const struct web *web)
{
    static const char wish[] =
        "{\"pipelines\": [\"out\"], \"masks\": true, \"width\": 960, \"fps\": 60}";
    struct sockaddr_in address = {AF_INET, htons(web->port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    FILE *stream = fdopen(fd, "r");
    if (!stream || connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        bench_fail("cannot connect to frisketctl web");
    dprintf(fd, "POST /api/live HTTP/1.0\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s",
            strlen(wish), wish);
    char line[512];
    while (fgets(line, sizeof line, stream) && line[0] != '\r')
        continue;
    return stream;
}

static void read_frames(FILE *stream, int count)
{
    static char message[4 << 20];
    while (count > 0) {
        uint32_t lengths[3];
        if (fread(lengths, sizeof lengths, 1, stream) != 1)
            bench_fail("the live stream ended");
        size_t size = (size_t)ntohl(lengths[0]) + ntohl(lengths[1]) + ntohl(lengths[2]);
        if (size > sizeof message || fread(message, size, 1, stream) != 1)
            bench_fail("the live stream is broken");
        count -= lengths[1] != 0;
    }
}

static int count_readers(const struct live_daemon *daemon)
{
    char *text = NULL;
    live_check(frisket_call(daemon->connection, "status", NULL, &text));
    cJSON *status = cJSON_Parse(text);
    int count =
        cJSON_GetArraySize(json_get(json_get(json_get(status, "pipelines"), "out"), "readers"));
    cJSON_Delete(status);
    free(text);
    return count;
}

/* The idle time follows a viewer, so it shows that nothing is left running. */
static void run_case(const char *name, int width, int height)
{
    if (!bench_wants(name))
        return;
    char config[512];
    snprintf(config, sizeof config,
             "{\"cameras\": {\"in\": {\"pattern\": \"scene\", \"width\": %d, \"height\": %d, "
             "\"fps\": 60}}, \"pipelines\": {\"out\": {\"camera\": \"in\", \"outside\": \"keep\", "
             "\"mask\": [{\"type\": \"motion\"}]}}}",
             width, height);
    struct live_daemon daemon;
    struct web web;
    live_start(&daemon, "cpu", config);
    web_start(&web, &daemon);

    FILE *stream = open_stream(&web);
    read_frames(stream, WATCHED_FRAMES / 4);
    double before_us = cpu_us(&web);
    read_frames(stream, WATCHED_FRAMES);
    double watched_us = (cpu_us(&web) - before_us) / WATCHED_FRAMES;
    fclose(stream);

    usleep(SETTLE_US);
    before_us = cpu_us(&web);
    usleep(IDLE_US);
    double idle_us = cpu_us(&web) - before_us;
    int readers = count_readers(&daemon);

    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "case", name);
    cJSON_AddNumberToObject(line, "idle_cpu_us", idle_us);
    cJSON_AddNumberToObject(line, "idle_readers", readers);
    json_add_u64(line, "watched_cpu_us_a_frame", (uint64_t)watched_us);
    cJSON_AddBoolToObject(line, "met", idle_us == 0 && readers == 0);
    bench_report_json(line);
    cJSON_Delete(line);
    kill(web.pid, SIGTERM);
    waitpid(web.pid, NULL, 0);
    live_stop(&daemon);
}

void run_web_cases(void)
{
    run_case("preview-480p", 640, 480);
    run_case("preview-1080p", 1920, 1080);
    run_case("preview-4k", 3840, 2160);
}
