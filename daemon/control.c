#include "daemon/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "core/log.h"
#include "daemon/methods.h"

/* Keeps a second daemon from taking over this one's sockets or overwriting its state. */
static bool lock_folder(const char *folder, const char *option, int *fd, struct error *error)
{
    if (mkdir(folder, 0755) == 0 || errno == EEXIST)
        *fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0) {
        error_set_errno(error, "cannot use the folder %s", folder);
        error_append(error, "; name another with %s", option);
        return false;
    }
    return flock(*fd, LOCK_EX | LOCK_NB) == 0 ||
           fail(error, EBUSY, "another frisketd is using %s", folder);
}

static bool lock_folders(const char *runtime_dir, const char *state_folder, int fds[2],
                         struct error *error)
{
    char resolved[PATH_MAX];
    return lock_folder(runtime_dir, "--runtime-dir", &fds[0], error) &&
           (!state_folder[0] ||
            (realpath(runtime_dir, resolved) && strcmp(resolved, state_folder) == 0) ||
            lock_folder(state_folder, "--state-dir", &fds[1], error));
}

/* Once these handles are closed and the last change is done, the loop ends. */
static void stop_serving(struct control *control)
{
    sockets_stop(&control->sockets);
    for (size_t index = 0; index < COUNT_OF(control->signals); index++)
        uv_unref((uv_handle_t *)&control->signals[index]);
}

static void on_signal(uv_signal_t *handle, int number)
{
    if (number == SIGHUP) {
        changes_reload(handle->data);
        return;
    }
    log_line(LEVEL_INFO, "stopping");
    sd_notify(0, "STOPPING=1");
    stop_serving(handle->data);
}

static void watch_signals(struct control *control)
{
    static const int numbers[COUNT_OF(control->signals)] = {SIGTERM, SIGINT, SIGHUP};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        uv_signal_init(&control->loop, &control->signals[index]);
        control->signals[index].data = control;
        uv_signal_start(&control->signals[index], on_signal, numbers[index]);
    }
}

static bool start_serving(struct control *control, const char *engine, struct error *error)
{
    struct engine_choice choice;
    if (!engine_choose(engine, &choice, error))
        return false;
    service_init(&control->service, &choice, events_observer(&control->events), false);
    if (!sockets_start(&control->sockets, error) || !changes_begin(control, error))
        return false;
    log_line(LEVEL_INFO, "listening in %s, with the %s engine on %s: %s", control->sockets.folder,
             choice.engine->name, choice.device, choice.reason);
    int differences = cJSON_GetArraySize(changes_differences(control));
    if (differences > 0)
        log_line(LEVEL_INFO, "saved changes override the file: %d; see frisketctl config --diff",
                 differences);
    watchdog_start(&control->watchdog, &control->loop, &control->service);
    return true;
}

static bool serve(struct control *control, const struct origins *origins, const char *engine,
                  struct error *error)
{
    if (!events_init(&control->events, &control->loop, &control->sockets, error))
        return false;
    watch_signals(control);
    bool started =
        ledger_load(&control->ledger, origins, error) && start_serving(control, engine, error);
    if (!started)
        stop_serving(control);
    uv_run(&control->loop, UV_RUN_DEFAULT);

    watchdog_close(&control->watchdog);
    if (control->service.choice.engine)
        service_finish(&control->service);
    events_close(&control->events);
    for (size_t index = 0; index < COUNT_OF(control->signals); index++)
        uv_close((uv_handle_t *)&control->signals[index], NULL);
    uv_run(&control->loop, UV_RUN_DEFAULT);
    cJSON_Delete(control->differences);
    ledger_finish(&control->ledger);
    return started;
}

bool control_run(const struct origins *origins, const char *runtime_dir, const char *engine,
                 struct error *error)
{
    struct control control = {
        .sockets = {&control.loop, runtime_dir, {&control, methods_call, methods_forget_client}}};
    STAILQ_INIT(&control.changes);
    int status = uv_loop_init(&control.loop);
    if (status != 0)
        return fail(error, EIO, "cannot start a loop: %s", uv_strerror(status));
    int lock_fds[] = {-1, -1};
    bool served = lock_folders(runtime_dir, origins->state_folder, lock_fds, error) &&
                  serve(&control, origins, engine, error);
    uv_loop_close(&control.loop);
    close_fd(&lock_fds[0]);
    close_fd(&lock_fds[1]);
    return served;
}
