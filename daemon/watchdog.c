#include "daemon/watchdog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "core/text.h"
#include "daemon/camera.h"

#define PERIOD_MS 1000
#define CHECKS_A_TIMEOUT 4

/* The largest frames can take minutes on a CPU. */
#define GPU_STALL_MS 10000
#define CPU_STALL_MS 300000

struct tally {
    size_t streaming;
    size_t all;
};

/* Time is counted in checks, so that a daemon that was itself stopped finds no fault. */
static int64_t time_stuck(struct camera *camera, int64_t period_ms)
{
    uint64_t turns = camera->turns;
    bool moves = turns != camera->watched.turns;
    /* The thread lets go of its frame lock whenever it waits for the outside world. */
    if (!moves && pthread_mutex_trylock(&camera->frame_lock) == 0) {
        pthread_mutex_unlock(&camera->frame_lock);
        moves = true;
    }
    int64_t oldest_job_ns = camera->flow.oldest_job_ns;
    moves &= oldest_job_ns == 0 || oldest_job_ns != camera->watched.oldest_job_ns;
    camera->watched.turns = turns;
    camera->watched.oldest_job_ns = oldest_job_ns;
    camera->watched.stuck_ms = moves ? 0 : camera->watched.stuck_ms + period_ms;
    return camera->watched.stuck_ms;
}

static bool check_progress(struct watchdog *watchdog, struct error *error)
{
    const struct service *service = watchdog->service;
    int64_t limit_ms = service->settings->stall_timeout_ms;
    if (limit_ms == 0)
        limit_ms = service->choice.engine == &cpu_engine ? CPU_STALL_MS : GPU_STALL_MS;
    for (size_t index = 0; index < service->settings->cameras.count; index++)
        if (time_stuck(service->cameras[index], watchdog->period_ms) >= limit_ms)
            return fail(error, ETIMEDOUT,
                        "camera %s has been stuck in one frame for stall_timeout_ms, %" PRId64,
                        service->cameras[index]->name, limit_ms);
    watchdog->period_ms = MIN(watchdog->longest_period_ms, limit_ms / CHECKS_A_TIMEOUT);
    return true;
}

static void count(struct tally *tally, struct record *record, const char *noun, const char *name,
                  struct error *first_fault)
{
    tally->all++;
    if (record_state(record) == STATE_STREAMING) {
        tally->streaming++;
    } else if (!first_fault->message[0]) {
        struct record_data data;
        record_read(record, &data);
        error_append(first_fault, "; %s %s: %s: %s", noun, name, state_names[data.state],
                     data.reason);
    }
}

static void describe(const struct service *service, char *status, size_t size)
{
    struct tally cameras = {0};
    struct tally pipelines = {0};
    struct error first_fault = {0};
    for (size_t index = 0; index < service->settings->cameras.count; index++) {
        struct camera *camera = service->cameras[index];
        count(&cameras, &camera->record, "camera", camera->name, &first_fault);
        for (size_t at = 0; at < camera->flow.lineup->count; at++) {
            const struct pipeline *pipeline = lineup_pipeline(camera->flow.lineup, at);
            count(&pipelines, &pipeline_track(pipeline)->record, "pipeline", pipeline->name,
                  &first_fault);
        }
    }
    snprintf(status, size, "%zu of %zu cameras and %zu of %zu pipelines streaming, on %s%s",
             cameras.streaming, cameras.all, pipelines.streaming, pipelines.all,
             service->choice.engine == &cpu_engine ? "the CPU" : service->choice.device,
             first_fault.message);
    text_repair(status);
}

static void on_timer(uv_timer_t *timer)
{
    struct watchdog *watchdog = timer->data;
    struct service *service = watchdog->service;
    char status[sizeof watchdog->status] = "";
    struct error error;
    pthread_mutex_lock(&service->view_lock);
    bool progresses = check_progress(watchdog, &error);
    if (watchdog->has_manager)
        describe(service, status, sizeof status);
    pthread_mutex_unlock(&service->view_lock);
    if (!progresses)
        observer_fail(&service->observer, &error);
    if (watchdog->pings)
        sd_notify(0, "WATCHDOG=1");
    if (strcmp(status, watchdog->status) != 0)
        sd_notifyf(0, "STATUS=%s", status);
    text_copy(watchdog->status, sizeof watchdog->status, status);
    uv_timer_start(timer, on_timer, (uint64_t)watchdog->period_ms, 0);
}

void watchdog_start(struct watchdog *watchdog, uv_loop_t *loop, struct service *service)
{
    uint64_t timeout_us = 0;
    *watchdog = (struct watchdog){
        .service = service,
        .longest_period_ms = PERIOD_MS,
        .pings = sd_watchdog_enabled(false, &timeout_us) > 0,
        .has_manager = sd_notify(0, "READY=1") > 0,
    };
    if (watchdog->pings)
        watchdog->longest_period_ms = MIN(PERIOD_MS, timeout_us / 1000 / CHECKS_A_TIMEOUT + 1);
    uv_timer_init(loop, &watchdog->timer);
    uv_unref((uv_handle_t *)&watchdog->timer);
    watchdog->timer.data = watchdog;
    on_timer(&watchdog->timer);
}

void watchdog_close(struct watchdog *watchdog)
{
    if (watchdog->service)
        uv_close((uv_handle_t *)&watchdog->timer, NULL);
}
