/* `status`, as tables for people. */
#include <stdio.h>
#include <string.h>

#include "ipc/ctl/call.h"

static double total_dropped(const cJSON *entry)
{
    double total = 0;
    const cJSON *cause = NULL;
    cJSON_ArrayForEach (cause, json_get(entry, "dropped"))
        total += cause->valuedouble;
    return total;
}

static int widest_name(const cJSON *entries, int width)
{
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, entries)
        width = MAX(width, (int)strlen(entry->string));
    return width;
}

static void print_note(const cJSON *entry, const char *key, int indent)
{
    if (cJSON_IsString(json_get(entry, key)))
        printf("%*s  %s\n", indent, "", text_at(entry, key));
}

static void print_cameras(const cJSON *cameras, int width)
{
    printf("\n%-*s  %-9s %8s %10s %8s  %-18s %s\n", width, "CAMERA", "STATE", "FPS", "CAPTURED",
           "DROPPED", "MEMORY", "MODE");
    const cJSON *camera = NULL;
    cJSON_ArrayForEach (camera, cameras) {
        const cJSON *mode = json_get(camera, "granted");
        printf("%-*s  %-9s %8.1f %10.0f %8.0f  %-18s ", width, camera->string,
               text_at(camera, "state"), number_at(camera, "fps"), number_at(camera, "captured"),
               total_dropped(camera), text_at(camera, "memory"));
        if (cJSON_IsObject(mode))
            printf("%.0fx%.0f %s at %.4g fps\n", number_at(mode, "width"),
                   number_at(mode, "height"), text_at(mode, "format"), number_at(mode, "fps"));
        else
            puts("-");
        print_note(camera, "reason", width);
        print_note(camera, "memory_reason", width);
    }
}

static void print_pipelines(const cJSON *pipelines, int width)
{
    printf("\n%-*s  %-9s %8s %10s %8s  %8s %8s %8s %8s\n", width, "PIPELINE", "STATE", "FPS",
           "PUBLISHED", "DROPPED", "COVERAGE", "P50 US", "P99 US", "READERS");
    const cJSON *pipeline = NULL;
    cJSON_ArrayForEach (pipeline, pipelines) {
        const cJSON *latency = json_get(pipeline, "latency_us");
        printf("%-*s  %-9s %8.1f %10.0f %8.0f  %7.1f%% %8.0f %8.0f %8d\n", width, pipeline->string,
               text_at(pipeline, "state"), number_at(pipeline, "fps"),
               number_at(pipeline, "published"), total_dropped(pipeline),
               100 * number_at(pipeline, "coverage"), number_at(latency, "p50"),
               number_at(latency, "p99"), cJSON_GetArraySize(json_get(pipeline, "readers")));
        print_note(pipeline, "reason", width);
    }
}

int run_status(const struct invocation *invocation)
{
    cJSON *status = NULL;
    int outcome = call_method(invocation, "status", NULL, &status);
    if (outcome == EXIT_DONE && invocation->json) {
        print_json(status);
    } else if (outcome == EXIT_DONE) {
        const cJSON *cameras = json_get(status, "cameras");
        const cJSON *pipelines = json_get(status, "pipelines");
        int width = widest_name(cameras, widest_name(pipelines, (int)strlen("PIPELINE")));
        printf("engine %s, on %s: %s\ngeneration %.0f\n", text_at(status, "engine"),
               text_at(status, "engine_device"), text_at(status, "engine_reason"),
               number_at(status, "generation"));
        print_cameras(cameras, width);
        print_pipelines(pipelines, width);
    }
    cJSON_Delete(status);
    return outcome;
}
