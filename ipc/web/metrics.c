/* GET /metrics: the daemon's status, in Prometheus's text format. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ipc/ctl/bridge.h"
#include "ipc/ctl/call.h"
#include "ipc/web/routes.h"

#define MICRO 1e-6
#define MILLI 1e-3

enum owner {
    CAMERA = 1,
    PIPELINE = 2,
    BOTH = CAMERA | PIPELINE
};

struct metric;

/* Where a metric's lines go, and for which camera or pipeline. */
struct series {
    FILE *output;
    const char *noun;
    const struct metric *metric;
    const cJSON *entry;
};

typedef void write_function(const struct series *series, const cJSON *field);
static write_function write_number, write_members, write_state, write_count, write_greatest;

/* One whose name ends in _total is a counter. */
struct metric {
    enum owner owner;
    const char *name;
    const char *field;
    write_function *write;
    const char *key; /* a label; or the member that write_greatest reads */
    double scale;
    const char *help;
};

static const struct metric metrics[] = {
    {BOTH, "state", "state", write_state, "state", 1, "1 for the state that it is in."},
    {BOTH, "state_since_timestamp_seconds", "since", write_number, NULL, 1,
     "When it entered that state."},
    {BOTH, "frames_per_second", "fps", write_number, NULL, 1, "The rate of its newest frames."},
    {BOTH, "last_frame_age_seconds", "last_frame_age_ms", write_number, NULL, MILLI,
     "The time since its last frame."},
    {BOTH, "dropped_frames_total", "dropped", write_members, "cause", 1, "Frames that were lost."},
    {CAMERA, "frames_total", "captured", write_number, NULL, 1, "Frames taken from the source."},
    {CAMERA, "copied_bytes_total", "copied_bytes_total", write_number, NULL, 1,
     "Bytes that the capture path had to copy."},
    {PIPELINE, "frames_total", "published", write_number, NULL, 1, "Frames published."},
    {PIPELINE, "stand_in_masks_total", "stand_in_masks", write_number, NULL, 1,
     "Frames published without their client mask."},
    {PIPELINE, "coverage_ratio", "coverage", write_number, NULL, 1,
     "The last mask's share of the frame."},
    {PIPELINE, "latency_seconds", "latency_us", write_members, "statistic", MICRO,
     "From dequeue to publication, over the newest frames."},
    {PIPELINE, "stage_seconds", "stage_us", write_members, "stage", MICRO,
     "A stage's mean time, over the newest frames."},
    {PIPELINE, "bus_bytes_total", "bus_bytes", write_members, "direction", 1,
     "Bytes that the GPU moved over the bus."},
    {PIPELINE, "readers", "readers", write_count, NULL, 1, "Readers that are attached."},
    {PIPELINE, "reader_lag_frames", "readers", write_greatest, "lag", 1,
     "How far behind its slowest reader is."},
};

static const char *const states[] = {"streaming", "waiting", "failed"};

static void write_label(FILE *output, char separator, const char *name, const char *value)
{
    fprintf(output, "%c%s=\"", separator, name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            fputc('\\', output);
        fputc(*value == '\n' ? 'n' : *value, output);
    }
    fputc('"', output);
}

/* `label` may be NULL. */
static void write_sample(const struct series *series, const char *label, double value)
{
    fprintf(series->output, "frisket_%s_%s", series->noun, series->metric->name);
    write_label(series->output, '{', series->noun, series->entry->string);
    if (json_get(series->entry, "camera"))
        write_label(series->output, ',', "camera", text_at(series->entry, "camera"));
    if (label)
        write_label(series->output, ',', series->metric->key, label);
    fprintf(series->output, "} %.15g\n", value * series->metric->scale);
}

static void write_number(const struct series *series, const cJSON *field)
{
    if (cJSON_IsNumber(field))
        write_sample(series, NULL, field->valuedouble);
}

static void write_members(const struct series *series, const cJSON *field)
{
    for (const cJSON *member = field->child; member; member = member->next)
        write_sample(series, member->string, member->valuedouble);
}

static void write_state(const struct series *series, const cJSON *field)
{
    for (size_t index = 0; index < COUNT_OF(states); index++)
        write_sample(series, states[index], strcmp(field->valuestring, states[index]) == 0);
}

static void write_count(const struct series *series, const cJSON *field)
{
    write_sample(series, NULL, cJSON_GetArraySize(field));
}

static void write_greatest(const struct series *series, const cJSON *field)
{
    double greatest = 0;
    for (const cJSON *element = field->child; element; element = element->next)
        greatest = MAX(greatest, number_at(element, series->metric->key));
    write_sample(series, NULL, greatest);
}

static void write_family(FILE *output, enum owner owner, const cJSON *entries)
{
    const char *noun = owner == CAMERA ? "camera" : "pipeline";
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        if (!(metric->owner & owner))
            continue;
        fprintf(output, "# HELP frisket_%s_%s %s\n# TYPE frisket_%s_%s %s\n", noun, metric->name,
                metric->help, noun, metric->name,
                strstr(metric->name, "_total") ? "counter" : "gauge");
        const cJSON *entry = NULL;
        cJSON_ArrayForEach (entry, entries) {
            const cJSON *field = json_get(entry, metric->field);
            if (field && !(owner == PIPELINE && is_page_pipeline(entry->string)))
                metric->write(&(struct series){output, noun, metric, entry}, field);
        }
    }
}

static void begin_gauge(FILE *output, const char *name, const char *help)
{
    fprintf(output, "# HELP %s %s\n# TYPE %s gauge\n%s", name, help, name, name);
}

static int count_overrides(const cJSON *paths)
{
    int count = 0;
    const cJSON *path = NULL;
    cJSON_ArrayForEach (path, paths)
        count += !is_page_pipeline(basename(path->valuestring));
    return count;
}

/* `status` is NULL if the daemon did not answer. */
static void write_metrics(FILE *output, const cJSON *status)
{
    begin_gauge(output, "frisket_up", "1 if the daemon answered.");
    fprintf(output, " %d\n", status != NULL);
    if (!status)
        return;
    begin_gauge(output, "frisket_info", "The daemon's version, and the engine that it chose.");
    write_label(output, '{', "version", text_at(status, "version"));
    write_label(output, ',', "engine", text_at(status, "engine"));
    write_label(output, ',', "device", text_at(status, "engine_device"));
    fputs("} 1\n", output);
    begin_gauge(output, "frisket_config_generation", "Rises with each change of the config.");
    fprintf(output, " %.0f\n", number_at(status, "generation"));
    begin_gauge(output, "frisket_config_overrides",
                "Places where the config differs from its file.");
    fprintf(output, " %d\n", count_overrides(json_get(status, "overrides")));
    write_family(output, CAMERA, json_get(status, "cameras"));
    write_family(output, PIPELINE, json_get(status, "pipelines"));
}

enum MHD_Result serve_metrics(const struct site *site, struct MHD_Connection *connection,
                              UNUSED const cJSON *body)
{
    char *text = NULL;
    size_t size = 0;
    FILE *output = open_memstream(&text, &size);
    if (!output)
        return MHD_NO;
    struct frisket *daemon = NULL;
    cJSON *status =
        frisket_connect(site->socket, &daemon) == FRISKET_OK ? ask_daemon(daemon, "status") : NULL;
    frisket_close(daemon);
    write_metrics(output, status);
    cJSON_Delete(status);
    if (fclose(output) != 0) {
        free(text);
        return MHD_NO;
    }
    return reply_with_text(connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                           text);
}
