#include "daemon/camera.h"

#include <sys/eventfd.h>

#include "core/clock.h"
#include "core/text.h"
#include "core/wait.h"
#include "daemon/faults.h"
#include "daemon/install.h"

/* A source that fails is tried again this soon; after the quick tries, half as often. */
#define REOPEN_US 250000
#define QUICK_TRIES 8

/* A silent device is opened again after this many of its timeouts, but never so soon that a slow
 * first frame could not come. */
#define TIMEOUTS_TO_REOPEN 5
#define LEAST_SILENCE_US 5000000

static void set_source(struct camera *camera, struct source *source)
{
    pthread_mutex_lock(&camera->service->view_lock);
    camera->flow.source = source;
    camera->has_lent_buffers = false;
    pthread_mutex_unlock(&camera->service->view_lock);
    camera->source_has_ended = false;
    camera->is_at_rest = false;
    camera->last_frame_us = clock_us();
}

/* With the frame lock held, though not while a slow driver closes. */
static void close_source(struct camera *camera)
{
    struct source *source = camera->flow.source;
    if (source)
        flow_abandon(&camera->flow);
    set_source(camera, NULL);
    pthread_mutex_unlock(&camera->frame_lock);
    source_close(source);
    pthread_mutex_lock(&camera->frame_lock);
}

/* For new settings or a restart, to which nothing that was learnt need apply. */
static void discard_source(struct camera *camera)
{
    close_source(camera);
    camera->lessons = (struct lessons){0};
    camera->source_is_outdated = false;
    camera->reopen_us = 0;
}

static void give_up_source(struct camera *camera, const struct error *error)
{
    bool may_turn_up = error->code == ENOENT || error->code == ENODEV || error->code == EBUSY ||
                       error->code == ENXIO || error->code == ETIMEDOUT || error->code == ENOLINK;
    service_check_engine(camera->service, error);
    faults_report_no_frames(camera, may_turn_up ? STATE_WAITING : STATE_FAILED, error);
    camera->reopen_us =
        clock_us() + (++camera->failed_tries > QUICK_TRIES ? 2 * REOPEN_US : REOPEN_US);
    camera->outcome = *error;
    camera->must_stop |= camera->service->is_batch;
    close_source(camera);
}

/* The settings in force, to be released; NULL if this camera is not in them. */
static struct settings *current_settings(struct camera *camera)
{
    struct service *service = camera->service;
    pthread_mutex_lock(&service->build_lock);
    bool is_in_force = service_camera(service, camera->name) == camera;
    struct settings *settings = is_in_force ? settings_keep(service->settings) : NULL;
    pthread_mutex_unlock(&service->build_lock);
    return settings;
}

/* Opening can take seconds, so it holds no lock, and the settings may change meanwhile.
 * Called and returns with the frame lock held. */
static void open_source(struct camera *camera)
{
    struct service *service = camera->service;
    pthread_mutex_unlock(&camera->frame_lock);
    struct settings *settings = current_settings(camera);
    struct camera_view opened = settings_camera(settings, camera->name);
    struct source *source = NULL;
    struct error error = {0};
    if (settings) {
        struct source_setup setup = {
            &opened.own->request, opened.item->params, service->choice.engine->allocator,
            camera->dropped,      service->is_batch,   &camera->lessons};
        source = source_open((const struct source_class *)opened.item->kind, &setup, &error);
    }

    pthread_mutex_lock(&service->build_lock);
    struct camera_view now = settings_camera(service->settings, camera->name);
    bool is_current = service_camera(service, camera->name) == camera && same_source(&opened, &now);
    bool fits = is_current && source && camera_fit_lineup(camera, &now, &source->layout, &error);
    pthread_mutex_lock(&camera->frame_lock);
    camera->must_stop |= service_camera(service, camera->name) != camera;
    pthread_mutex_unlock(&service->build_lock);

    settings_release(settings);
    set_source(camera, source);
    if (!is_current)
        discard_source(camera);
    else if (!fits)
        give_up_source(camera, &error);
}

/* A USB camera is slow to take a control, so this lets go of the frame lock too. */
static void adjust_source(struct camera *camera)
{
    struct source *source = camera->flow.source;
    camera->source_needs_adjusting = false;
    flow_finish_all_jobs(&camera->flow);
    pthread_mutex_unlock(&camera->frame_lock);
    struct settings *settings = current_settings(camera);
    if (settings && !camera->source_is_outdated && source->class->adjust)
        source->class->adjust(source, settings_camera(settings, camera->name).item->params);
    settings_release(settings);
    pthread_mutex_lock(&camera->frame_lock);
}

static void check_silence(struct camera *camera, int64_t *deadline_us)
{
    int64_t timeout_us = (int64_t)camera->flow.source->timeout_ms * 1000;
    if (timeout_us == 0)
        return;
    int64_t silence_us = clock_us() - camera->last_frame_us;
    int64_t reopen_after_us = MAX(TIMEOUTS_TO_REOPEN * timeout_us, LEAST_SILENCE_US);
    bool is_late = silence_us >= timeout_us;
    *deadline_us =
        MIN(*deadline_us, camera->last_frame_us + (is_late ? reopen_after_us : timeout_us));
    if (!is_late)
        return;
    struct error error;
    error_set(&error, ETIMEDOUT,
              "no good frame came within timeout_ms, %d; a triggered camera "
              "needs 0",
              camera->flow.source->timeout_ms);
    if (silence_us >= reopen_after_us)
        give_up_source(camera, &error);
    else if (flow_is_empty(&camera->flow))
        faults_report_no_frames(camera, STATE_WAITING, &error);
}

/* Returns whether a frame came. */
static bool take_frame(struct camera *camera, int64_t *deadline_us)
{
    struct error error;
    switch (flow_take(&camera->flow, &error)) {
    case SOURCE_FRAME:
        camera->failed_tries = 0;
        camera->last_frame_us = clock_us();
        record_capture(&camera->record, camera->last_frame_us, camera->flow.source->copied_bytes);
        if (camera->flow.lineup->fault.code == 0)
            observer_report(&camera->service->observer, &camera->record, "camera", camera->name,
                            STATE_STREAMING, camera->flow.source->warning);
        return true;
    case SOURCE_NOT_YET:
        check_silence(camera, deadline_us);
        break;
    case SOURCE_IDLE:
        if (flow_is_empty(&camera->flow))
            faults_report_no_frames(camera, STATE_WAITING, &error);
        break;
    case SOURCE_ENDED:
        camera->source_has_ended = true;
        camera->is_at_rest = error.code == 0;
        camera->outcome = error;
        break;
    case SOURCE_CHANGED:
        close_source(camera);
        break;
    case SOURCE_BROKEN:
        give_up_source(camera, &error);
        break;
    }
    return false;
}

/* Lets go of the frame lock until there is news. Returns whether the source has some.
 * `had_news` is what the last wait returned: if that freed no buffer, asking again would spin. */
static bool wait_for_news(struct camera *camera, int64_t deadline_us, bool had_news)
{
    const struct source *source = camera->flow.source;
    bool listens = source && !camera->source_has_ended &&
                   !(flow_is_full(&camera->flow) && (source->waits || had_news));
    struct pollfd fds[] = {
        {camera->wake_fd, POLLIN, 0},
        {board_fd(camera->board), POLLIN, 0},
        {listens ? source->fd : -1, POLLIN | POLLPRI, 0},
    };
    pthread_mutex_unlock(&camera->frame_lock);
    wait_for_frames(fds, COUNT_OF(fds), deadline_us, &camera->last_wait_us);
    if (fds[0].revents)
        eventfd_read(camera->wake_fd, &(eventfd_t){0});
    pthread_mutex_lock(&camera->frame_lock);
    return fds[2].revents != 0;
}

/* Does one thing with an open source, or waits. `has_news` is what the last wait returned. */
static bool move_frames(struct camera *camera, bool has_news)
{
    struct flow *flow = &camera->flow;
    int64_t deadline_us = NEVER;
    if (flow_advance(flow, has_news, &deadline_us))
        return false;
    /* A frame that is already there goes onto the next stream while the last is in flight. */
    if (!camera->source_has_ended && !flow_is_full(flow) && take_frame(camera, &deadline_us))
        return false;
    if (!flow->source || camera->source_is_outdated || camera->must_stop ||
        flow_finish_job(flow, &deadline_us))
        return false;
    if (camera->source_has_ended && flow_is_empty(flow)) {
        if (camera->service->is_batch) {
            camera->must_stop = true;
            return false;
        }
        faults_report_no_frames(camera, camera->outcome.code ? STATE_FAILED : STATE_WAITING,
                                &camera->outcome);
    }
    return wait_for_news(camera, deadline_us, has_news);
}

static void *run(void *own)
{
    struct camera *camera = own;
    bool has_news = false;
    pthread_mutex_lock(&camera->frame_lock);
    for (; !camera->must_stop; camera->turns++) {
        if (camera->successor && !flow_retire(&camera->flow, camera->successor)) {
            camera->lock_is_wanted = true;
            pthread_cond_broadcast(&camera->lock_returned);
        }
        if (camera->lock_is_wanted) {
            pthread_cond_wait(&camera->lock_returned, &camera->frame_lock);
            continue;
        }
        board_collect(camera->board);
        if (camera->source_is_outdated)
            discard_source(camera);
        else if (camera->flow.source && camera->source_needs_adjusting)
            adjust_source(camera);
        else if (camera->flow.source)
            has_news = move_frames(camera, has_news);
        else if (clock_us() >= camera->reopen_us)
            open_source(camera);
        else
            wait_for_news(camera, camera->reopen_us, false);
    }
    close_source(camera);
    pthread_cond_broadcast(&camera->lock_returned);
    pthread_mutex_unlock(&camera->frame_lock);
    return NULL;
}

static bool start_thread(struct camera *camera, struct error *error)
{
    camera->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (camera->wake_fd < 0)
        return fail_errno(error, "cannot create an eventfd");
    camera->flow.wake_fd = camera->wake_fd;
    camera->board = board_create(error);
    if (!camera->board)
        return false;
    errno = pthread_create(&camera->thread, NULL, run, camera);
    if (errno != 0)
        return fail_errno(error, "cannot start a thread");
    camera->is_joinable = true;
    char title[16];
    text_copy(title, sizeof title, camera->name);
    pthread_setname_np(camera->thread, title);
    return true;
}

struct camera *camera_create(struct service *service, const char *name, struct error *error)
{
    struct camera *camera = allocate(1, sizeof *camera, error);
    if (!camera)
        return NULL;
    text_copy(camera->name, sizeof camera->name, name);
    record_init(&camera->record);
    pthread_mutex_init(&camera->frame_lock, NULL);
    pthread_cond_init(&camera->lock_returned, NULL);
    camera->service = service;
    camera->last_wait_us = NEVER;
    camera->flow.engine = service->choice.engine;
    camera->flow.observer = &service->observer;
    camera->flow.is_batch = service->is_batch;
    if (start_thread(camera, error))
        return camera;
    board_destroy(camera->board);
    close_fd(&camera->wake_fd);
    free(camera);
    return NULL;
}

void camera_ask_to_reopen(struct camera *camera)
{
    camera->source_is_outdated = true;
    eventfd_write(camera->wake_fd, 1);
}

void camera_ask_to_stop(struct camera *camera)
{
    camera->must_stop = true;
    eventfd_write(camera->wake_fd, 1);
}

void camera_join(struct camera *camera)
{
    if (camera->is_joinable)
        pthread_join(camera->thread, NULL);
    camera->is_joinable = false;
}

void camera_destroy(struct camera *camera)
{
    camera_join(camera);
    pthread_mutex_lock(&camera->service->build_lock);
    lineup_destroy(camera->flow.lineup);
    pthread_mutex_unlock(&camera->service->build_lock);
    board_destroy(camera->board);
    close_fd(&camera->wake_fd);
    free(camera);
}
