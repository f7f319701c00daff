#include "daemon/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "core/log.h"
#include "daemon/methods.h"
#include "ipc/protocol.h"

/* Returns a descriptor that keeps a second daemon from taking over this one's socket, or -1. */
static int lock_folder(const char *folder, struct error *error)
{
    int fd = mkdir(folder, 0755) == 0 || errno == EEXIST
                 ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                 : -1;
    if (fd < 0) {
        error_set_errno(error, "cannot use the runtime folder %s", folder);
        error_append(error, "; name another with --runtime-dir");
    } else if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        error_set(error, EBUSY, "another frisketd is using %s", folder);
        close_fd(&fd);
    }
    return fd;
}

/* Once these handles are closed and the last change is done, the loop ends. */
static void stop_serving(struct control *control)
{
    if (control->server)
        server_stop(control->server);
    control->server = NULL;
    control->events.server = NULL;
    for (size_t index = 0; index < COUNT_OF(control->signals); index++)
        uv_unref((uv_handle_t *)&control->signals[index]);
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    log_line(LEVEL_INFO, "stopping");
    sd_notify(0, "STOPPING=1");
    stop_serving(handle->data);
}

static void watch_signals(struct control *control)
{
    static const int numbers[COUNT_OF(control->signals)] = {SIGTERM, SIGINT};
    signal(SIGPIPE, SIG_IGN);
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        uv_signal_init(&control->loop, &control->signals[index]);
        control->signals[index].data = control;
        uv_signal_start(&control->signals[index], on_signal, numbers[index]);
    }
}

static bool start_serving(struct control *control, struct settings *settings,
                          const char *runtime_dir, struct error *error)
{
    const struct engine_choice *choice = &control->service.choice;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" CONTROL_SOCKET_NAME, runtime_dir);
    if (!service_apply(&control->service, settings, error))
        return false;
    struct server_handlers handlers = {control, methods_call, methods_forget_client};
    control->server = server_start(&control->loop, path, handlers, error);
    control->events.server = control->server;
    if (!control->server)
        return false;
    log_line(LEVEL_INFO, "listening on %s, with the %s engine on %s: %s", path,
             choice->engine->name, choice->device, choice->reason);
    sd_notifyf(0, "READY=1\nSTATUS=Serving, with the %s engine", choice->engine->name);
    return true;
}

static bool serve(struct control *control, struct settings *settings, const char *runtime_dir,
                  const struct engine_choice *choice, struct error *error)
{
    if (!events_init(&control->events, &control->loop, error))
        return false;
    uv_unref((uv_handle_t *)&control->events.wake);
    service_init(&control->service, choice, events_observer(&control->events), false);
    watch_signals(control);
    bool started = start_serving(control, settings, runtime_dir, error);
    if (!started)
        stop_serving(control);
    uv_run(&control->loop, UV_RUN_DEFAULT);

    service_finish(&control->service);
    events_close(&control->events);
    for (size_t index = 0; index < COUNT_OF(control->signals); index++)
        uv_close((uv_handle_t *)&control->signals[index], NULL);
    uv_run(&control->loop, UV_RUN_DEFAULT);
    return started;
}

bool control_run(struct settings *settings, const char *folder, const char *runtime_dir,
                 const struct engine_choice *choice, struct error *error)
{
    int lock_fd = lock_folder(runtime_dir, error);
    if (lock_fd < 0)
        return false;
    struct control control = {.folder = folder};
    STAILQ_INIT(&control.changes);
    int status = uv_loop_init(&control.loop);
    bool served = status == 0 ? serve(&control, settings, runtime_dir, choice, error)
                              : fail(error, EIO, "cannot start a loop: %s", uv_strerror(status));
    if (status == 0)
        uv_loop_close(&control.loop);
    close_fd(&lock_fd);
    return served;
}
