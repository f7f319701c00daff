#include "ipc/web/whole.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/clock.h"

/* The newest frame, the one being read, and two to write. */
#define SLOTS 4

void whole_choose_name(char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, PAGE_PIPELINE_PREFIX "%0*" PRIx64, PAGE_PIPELINE_DIGITS,
             (uint64_t)clock_ns());
}

static cJSON *unsaved_change_of(const char *name)
{
    char path[2 * NAME_SIZE];
    snprintf(path, sizeof path, "/pipelines/%s", name);
    cJSON *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, "path", path);
    cJSON_AddFalseToObject(params, "persist");
    return params;
}

int whole_add(struct frisket *daemon, const char *name, const char *camera)
{
    cJSON *params = unsaved_change_of(name);
    cJSON *pipeline = cJSON_AddObjectToObject(params, "value");
    cJSON_AddStringToObject(pipeline, "camera", camera);
    cJSON_AddNumberToObject(pipeline, "slots", SLOTS);
    return call_daemon(daemon, "config.set", params, NULL);
}

void whole_remove(struct frisket *daemon, const char *name)
{
    call_daemon(daemon, "config.remove", unsaved_change_of(name), NULL);
}

void whole_sweep(struct frisket *daemon)
{
    cJSON *status = ask_daemon(daemon, "status");
    const cJSON *pipelines = json_get(status, "pipelines");
    const cJSON *pipeline = NULL;
    cJSON_ArrayForEach (pipeline, pipelines) {
        if (is_page_pipeline(pipeline->string) &&
            cJSON_GetArraySize(json_get(pipeline, "readers")) == 0)
            whole_remove(daemon, pipeline->string);
    }
    cJSON_Delete(status);
}
