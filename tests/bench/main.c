/* frisket-bench: runs Frisket and its peers side by side, and checks what both produce. */
#include <fnmatch.h>
#include <libgen.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"

static const char usage[] =
    "usage: frisket-bench [--json] [PATTERN...]\n\n"
    "Runs the cases that match a shell pattern, such as 'masked-*', or all.\n"
    "Exit status: 1 if a target is missed, 2 if an output is wrong.\n";

static char **patterns;
static bool prints_json;
static bool missed_a_target;

bool bench_wants(const char *name)
{
    for (char **pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return !*patterns;
}

void bench_report_json(const cJSON *line)
{
    missed_a_target |= cJSON_IsFalse(json_get(line, "met"));
    char *text = cJSON_PrintUnformatted(line);
    puts(text);
    fflush(stdout);
    free(text);
}

static void add_rounded(cJSON *line, const char *key, double value)
{
    if (value > 0)
        cJSON_AddNumberToObject(line, key, round(value * 100) / 100);
    else
        cJSON_AddNullToObject(line, key);
}

void bench_report_figures(const char *name, int met, const struct figure *figures)
{
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "case", name);
    for (; figures->key; figures++)
        cJSON_AddNumberToObject(line, figures->key, round(figures->value * 100) / 100);
    if (met >= 0)
        cJSON_AddBoolToObject(line, "met", met);
    bench_report_json(line);
    cJSON_Delete(line);
}

static void print_row(const struct outcome *outcome, double ratio, bool met)
{
    printf("%-28s %9.1f us  %6.2fx", outcome->name, outcome->frisket_us, ratio);
    if (outcome->target > 0)
        printf("  target %5.4gx %-6s", outcome->target, met ? "met" : "MISSED");
    else
        printf("%22s", "");
    printf("  %s: %.1f us", outcome->peer, outcome->peer_us);
    if (outcome->floor_us > 0)
        printf("; floor %.1f us", outcome->floor_us);
    putchar('\n');
    fflush(stdout);
}

void bench_report(struct outcome outcome)
{
    if (!bench_wants(outcome.name))
        return;
    double ratio = outcome.peer_us / outcome.frisket_us;
    bool met =
        ratio >= outcome.target || outcome.frisket_us <= outcome.enough_of_floor * outcome.floor_us;
    missed_a_target |= !met;
    if (!prints_json) {
        print_row(&outcome, ratio, met);
        return;
    }
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "case", outcome.name);
    add_rounded(line, "frisket_us", outcome.frisket_us);
    cJSON_AddStringToObject(line, "peer", outcome.peer);
    add_rounded(line, "peer_us", outcome.peer_us);
    add_rounded(line, "ratio", ratio);
    add_rounded(line, "target", outcome.target);
    add_rounded(line, "floor_us", outcome.floor_us);
    if (outcome.target > 0)
        cJSON_AddBoolToObject(line, "met", met);
    bench_report_json(line);
    cJSON_Delete(line);
}

void bench_skip(const char *name, const char *reason)
{
    if (!bench_wants(name))
        return;
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "case", name);
    cJSON_AddStringToObject(line, "skipped", reason);
    if (prints_json)
        bench_report_json(line);
    else
        printf("%-28s skipped: %s\n", name, reason);
    cJSON_Delete(line);
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(2);
}

static int compare_doubles(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) -
           (*(const double *)first < *(const double *)second);
}

void *bench_allocate(size_t count, size_t size)
{
    struct error error;
    void *memory = allocate(count, size, &error);
    if (!memory)
        bench_fail("%s", error.message);
    return memory;
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

const char *bench_built_path(const char *name)
{
    static char path[2 * PATH_MAX];
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        bench_fail("cannot find the benchmark's own folder");
    snprintf(path, sizeof path, "%s/%s", dirname(program), name);
    return path;
}

const char *bench_source_path(const char *name)
{
    if (access(name, R_OK) != 0)
        bench_fail("cannot read %s; run the benchmark from the top of the source tree", name);
    return name;
}

const struct engine *bench_gpu(const char **reason)
{
    static struct engine_choice choice;
    struct error error;
    if (!choice.engine && !engine_choose("auto", &choice, &error))
        bench_fail("%s", error.message);
    *reason = choice.reason;
    return choice.engine == &cpu_engine ? NULL : choice.engine;
}

int main(int argc, char **argv)
{
    patterns = argv + 1;
    for (int from = 1, to = 1; from <= argc; from++) {
        if (argv[from] && strcmp(argv[from], "--json") == 0) {
            prints_json = true;
        } else if (argv[from] && argv[from][0] == '-') {
            fputs(usage, stderr);
            return 2;
        } else {
            argv[to++] = argv[from];
        }
    }
    run_engine_cases();
    run_gpu_op_cases();
    run_cpu_op_cases();
    run_startup_cases();
    run_push_cases();
    run_mask_cases();
    run_capture_cases();
    run_service_cases();
    run_client_cases();
    run_web_cases();
    run_scale_cases();
    run_fan_out_case();
    return missed_a_target;
}
