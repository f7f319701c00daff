/* What the benchmark's groups of cases share: choosing cases, timing, and reporting. */
#pragma once

#include "config/json.h"
#include "core/image.h"
#include "gpu/engine.h"

/* One line of the output. Times are medians, in microseconds. */
struct outcome {
    const char *name;
    double frisket_us;
    const char *peer;
    double peer_us;
    double target;   /* for peer_us / frisket_us; 0 if the case is only reported */
    double floor_us; /* what the link or memory allows; 0 if that was not worked out */

    /* The case also meets its target within this multiple of the floor; 0 if it does not. */
    double enough_of_floor;
};

/* Whether the command line asks for the case. */
bool bench_wants(const char *name);

void bench_report(struct outcome outcome);

/* For a case that is not a time: a JSON object with "case", and "met" if it has a target. */
void bench_report_json(const cJSON *line);

/* The same from a list that ends with a NULL key. `met` is negative if it has no target. */
struct figure {
    const char *key;
    double value;
};

void bench_report_figures(const char *name, int met, const struct figure *figures);

void bench_skip(const char *name, const char *reason);

/* Ends the run: a wrong output or a failed call makes every figure worthless. */
_Noreturn void bench_fail(const char *format, ...) PRINTF_LIKE(1);

/* Zeroed; ends the run if there is no memory. */
void *bench_allocate(size_t count, size_t size);

/* Sorts the values. */
double bench_median(double *values, size_t count);

/* A path beside the benchmark's own program, or in the source tree. Good until the next call. */
const char *bench_built_path(const char *name);
const char *bench_source_path(const char *name);

/* The CUDA engine, started; or NULL, with the reason. */
const struct engine *bench_gpu(const char **reason);

void run_gpu_op_cases(void);
void run_cpu_op_cases(void);
void run_startup_cases(void);
void run_engine_cases(void);
void run_push_cases(void);
void run_mask_cases(void);
void run_capture_cases(void);
void run_service_cases(void);
void run_client_cases(void);
void run_web_cases(void);
void run_scale_cases(void);
void run_fan_out_case(void);
