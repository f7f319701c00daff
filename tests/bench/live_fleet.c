#include "tests/bench/live_fleet.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"

#define DEFAULT_SLOTS 8
#define BRIEFLY_MS 200

/* Back and forth, so that nothing jumps. The two ways take different steps. */
static size_t step_in(uint32_t buffer)
{
    return buffer < FLEET_BUFFERS / 2 ? 2 * buffer : 2 * (FLEET_BUFFERS - buffer) - 1;
}

static const struct image_layout *layout_of(const struct live_job *job)
{
    return job->workload ? &job->workload->layout : &job->reel->layout;
}

static void set(struct live_fleet *live, const char *path, const char *value)
{
    char params[1024];
    snprintf(params, sizeof params, "{\"path\": \"%s\", \"value\": %s}", path, value);
    live_check(frisket_call(live->daemon.connection, "config.set", params, NULL));
}

void live_fleet_add_pipeline(struct live_fleet *live, size_t camera, const char *name)
{
    char path[128];
    char value[512];
    snprintf(path, sizeof path, "/pipelines/%s", name);
    snprintf(value, sizeof value, "{\"camera\": \"c%zu\", %s}", camera,
             live->job.workload ? "\"mask\": [{\"type\": \"client\"}], \"ops\": " WORKLOAD_OPS
                                : live->job.pipeline);
    set(live, path, value);
}

static void fill_buffer(const struct live_job *job, const struct frisket_buffer *buffer)
{
    const struct frisket_picture *picture = &buffer->picture;
    size_t step = step_in(buffer->index);
    memcpy(picture->plane[0].data,
           job->workload ? job->workload->frames[workload_frame(step)].host
                         : reel_frame(job->reel, step + 1),
           layout_of(job)->size);
    if (job->workload)
        memcpy(picture->mask.data, job->workload->bit_masks[workload_mask(step)].host,
               picture->mask.stride * picture->mask.rows);
}

static void add_camera(struct live_fleet *live, size_t index)
{
    const struct image_shape *shape = &layout_of(&live->job)->shape;
    struct live_camera *camera = &live->cameras[index];
    char name[32];
    char path[64];
    char value[256];
    snprintf(name, sizeof name, "c%zu", index);
    snprintf(path, sizeof path, "/cameras/%s", name);
    snprintf(value, sizeof value,
             "{\"push\": true, \"format\": \"%s\", \"width\": %u, \"height\": %u, \"fps\": %d, "
             "\"buffers\": %d}",
             shape->format->name, shape->width, shape->height, FLEET_FPS, FLEET_BUFFERS);
    set(live, path, value);
    live_fleet_add_pipeline(live, index, name);
    live_check(frisket_feed_open(live->daemon.connection, name, NULL, &camera->feed));
    live_check(frisket_reader_open(live->daemon.connection, name, FRISKET_NEXT, &camera->results));
    for (uint32_t buffer = 0; buffer < FLEET_BUFFERS; buffer++)
        fill_buffer(&live->job, frisket_writer_buffer(camera->feed, buffer));
}

static void grow(struct fleet *fleet, size_t cameras)
{
    struct live_fleet *live = (struct live_fleet *)fleet;
    for (; live->count < cameras; live->count++)
        add_camera(live, live->count);
}

static bool give(struct fleet *fleet, size_t camera, int64_t due_us)
{
    struct live_fleet *live = (struct live_fleet *)fleet;
    struct frisket_buffer *buffer = NULL;
    if (frisket_writer_acquire(live->cameras[camera].feed, 0, &buffer) != FRISKET_OK)
        return false;
    buffer->has_mask = live->job.workload != NULL;
    buffer->tag = step_in(buffer->index);
    buffer->timestamp_us = due_us;
    live_check(frisket_writer_commit(live->cameras[camera].feed, buffer));
    return true;
}

static bool take(struct fleet *fleet, size_t camera, struct arrival *arrival)
{
    struct live_fleet *live = (struct live_fleet *)fleet;
    struct frisket_frame frame;
    int result = frisket_reader_acquire(live->cameras[camera].results, BRIEFLY_MS, &frame);
    if (result == FRISKET_TIMEOUT)
        return false;
    live_check(result);
    *arrival = (struct arrival){frame.timestamp_us, frame.dequeued_us, clock_us(), frame.coverage};
    if (live->checks)
        workload_check(live->job.workload, frame.tag, frame.picture.plane[0].data,
                       frame.picture.plane[0].stride, "the daemon");
    live_check(frisket_reader_release(&frame));
    return true;
}

void live_fleet_check(struct live_fleet *live)
{
    struct arrival arrival;
    live->checks = true;
    if (!give(&live->fleet, 0, clock_us()) || !take(&live->fleet, 0, &arrival))
        bench_fail("the daemon gives no result");
    live->checks = false;
}

static void destroy(struct fleet *fleet)
{
    struct live_fleet *live = (struct live_fleet *)fleet;
    for (size_t index = 0; index < live->count; index++) {
        frisket_reader_close(live->cameras[index].results);
        frisket_writer_close(live->cameras[index].feed);
    }
    live_stop(&live->daemon);
    free(live);
}

struct live_fleet *live_fleet_create(const char *engine, struct live_job job)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    struct live_fleet *live = bench_allocate(1, sizeof *live);
    size_t frame_bytes = layout_of(&job)->size;
    live->fleet = (struct fleet){
        "frisket", fleet_room((FLEET_BUFFERS + DEFAULT_SLOTS + 2) * frame_bytes), grow, give, take,
        destroy};
    live->job = job;
    live_start(&live->daemon, engine, "{\"cameras\": {}, \"pipelines\": {}}");
    return live;
}

/* The number after `label` in the file, which this closes. */
static double number_in(FILE *file, const char *label)
{
    char line[256];
    double number = -1;
    while (file && fgets(line, sizeof line, file))
        if (strstr(line, label))
            number = strtod(strstr(line, label) + strlen(label), NULL);
    if (number < 0)
        bench_fail("found no \"%s\"", label);
    fclose(file);
    return number;
}

double live_fleet_resident_mb(const struct live_fleet *live)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", live->daemon.pid);
    return number_in(fopen(path, "re"), "VmRSS:") * 1024 / 1e6;
}

double live_fleet_stated_mb(const struct live_fleet *live)
{
    char *reply = NULL;
    live_check(frisket_call(live->daemon.connection, "config.get", NULL, &reply));
    cJSON *result = cJSON_Parse(reply);
    char *config = cJSON_PrintUnformatted(json_get(result, "config"));
    char path[64];
    snprintf(path, sizeof path, "%s/check.json", live->daemon.folder);
    FILE *file = fopen(path, "we");
    int ends[2];
    if (!file || fputs(config, file) < 0 || fclose(file) != 0 || pipe2(ends, O_CLOEXEC) != 0)
        bench_fail("cannot write %s", path);
    pid_t checker = live_spawn(
        (const char *[]){bench_built_path("frisketd"), "--check", "--config", path, NULL}, ends[1]);
    close(ends[1]);
    double stated_mb = number_in(fdopen(ends[0], "r"), "valid, and needs ");
    waitpid(checker, NULL, 0);
    unlink(path);
    free(config);
    cJSON_Delete(result);
    free(reply);
    return stated_mb;
}
