/* Changes to the config. Building rings, saving and stopping cameras take time, so changes are
 * applied on a worker thread, one at a time and in the order that they came. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/log.h"
#include "daemon/confine.h"
#include "daemon/copies.h"
#include "daemon/methods.h"

enum change_kind {
    CHANGE_EDIT,
    CHANGE_RELOAD,
    CHANGE_RESET
};

struct queued_change {
    STAILQ_ENTRY(queued_change) link;
    uv_work_t work;
    enum change_kind kind;
    struct call call; /* with no client for SIGHUP */
    struct ledger ledger;
    struct socket_drafts drafts;
    uint64_t generation; /* the result; 0 if it was refused */
    struct error error;
};

static bool make_ledger(struct queued_change *change, struct error *error)
{
    const struct ledger *last = &change->call.control->ledger;
    const struct arguments *arguments = &change->call.arguments;
    struct config_edit edit = {arguments->patch, cJSON_GetStringValue(arguments->path),
                               arguments->value, arguments->persist};
    switch (change->kind) {
    case CHANGE_EDIT:
        return ledger_edit(&change->ledger, last, &edit, error) &&
               confine_check(change->ledger.live, last->live, error);
    case CHANGE_RELOAD:
        return ledger_reload(&change->ledger, last, error) && confine_to(&change->ledger, error) &&
               confine_check(change->ledger.live, NULL, error);
    case CHANGE_RESET:
        ledger_reset(&change->ledger, last);
    }
    return true;
}

static bool save(const void *ledger, struct error *error)
{
    return ledger_save(ledger, error);
}

/* Only this thread changes the service's settings, so it reads them without a lock. */
static bool apply(struct queued_change *change, struct error *error)
{
    struct control *control = change->call.control;
    struct service *service = &control->service;
    double expected = change->call.arguments.generation;
    if (expected != 0 && expected != (double)service->generation)
        return fail(error, ESTALE,
                    "the config has changed: its generation is %" PRIu64 ", not %.17g",
                    service->generation, expected);
    if (!make_ledger(change, error))
        return false;
    struct settings *settings = change->ledger.live;
    control->rights_are_changing =
        !items_equal(&socket_family, settings->sockets, service->settings->sockets);
    return copies_make(settings, service->settings, change->kind == CHANGE_RELOAD, error) &&
           socket_drafts_init(&change->drafts, control->sockets.folder, settings, service->settings,
                              error) &&
           service_apply_if(service, settings, (struct proviso){save, &change->ledger}, error);
}

static void on_work(uv_work_t *work)
{
    struct queued_change *change = work->data;
    struct control *control = change->call.control;
    struct error ignored;
    if (apply(change, &change->error))
        change->generation = control->service.generation;
    else if (change->kind == CHANGE_RELOAD)
        confine_to(&control->ledger, &ignored);
}

static void refuse(struct queued_change *change)
{
    const struct error *error = &change->error;
    /* Nothing of it may be left when the reply arrives. */
    socket_drafts_finish(&change->drafts, change->call.control->sockets.folder);
    if (change->kind == CHANGE_RELOAD)
        log_line(LEVEL_ERROR, "cannot reload, so the config stays as it was: %s",
                 error_describe(error).text);
    if (change->call.client)
        server_refuse(change->call.client, error);
}

static void accept_change(struct queued_change *change)
{
    struct control *control = change->call.control;
    /* Events of the old settings go out before the reply. */
    events_flush(&control->events);
    sockets_adopt(&control->sockets, &change->drafts);
    cJSON_Delete(control->differences);
    control->differences = NULL;
    struct ledger last = control->ledger;
    control->ledger = change->ledger;
    change->ledger = last;

    char params[48];
    snprintf(params, sizeof params, "{\"generation\":%" PRIu64 "}", change->generation);
    if (change->kind != CHANGE_EDIT)
        log_line(LEVEL_INFO, "%s the config, as generation %" PRIu64,
                 change->kind == CHANGE_RELOAD ? "reloaded" : "reset", change->generation);
    else
        log_line(LEVEL_DEBUG, "process %d made generation %" PRIu64, change->call.client->pid,
                 change->generation);
    if (change->call.client)
        server_reply(change->call.client, cJSON_CreateRaw(params));
    events_send(&control->events, EVENT_CONFIG, "", params);
}

static void on_done(uv_work_t *work, int status);

static void start_first(struct control *control)
{
    struct queued_change *change = STAILQ_FIRST(&control->changes);
    if (!change)
        return;
    /* The file may be edited again once this one has read it. */
    if (!change->call.client)
        control->reload_is_queued = false;
    uv_queue_work(&control->loop, &change->work, on_work, on_done);
}

static void on_done(uv_work_t *work, UNUSED int status)
{
    struct queued_change *change = work->data;
    struct control *control = change->call.control;
    if (change->generation == 0)
        refuse(change);
    else
        accept_change(change);
    control->rights_are_changing = false;
    STAILQ_REMOVE_HEAD(&control->changes, link);
    socket_drafts_finish(&change->drafts, control->sockets.folder);
    ledger_finish(&change->ledger);
    free(change);
    start_first(control);
}

static bool enqueue(enum change_kind kind, const struct call *call, struct error *error)
{
    struct control *control = call->control;
    struct queued_change *change = allocate(1, sizeof *change, error);
    if (!change)
        return false;
    change->kind = kind;
    change->call = *call;
    change->work.data = change;
    STAILQ_INSERT_TAIL(&control->changes, change, link);
    if (STAILQ_FIRST(&control->changes) == change)
        start_first(control);
    return true;
}

bool method_change(const struct call *call, struct error *error)
{
    if (call->arguments.path && !cJSON_IsString(call->arguments.path))
        return fail_at(error, "path", "must be a string, not %s",
                       json_type_name(call->arguments.path));
    return enqueue(CHANGE_EDIT, call, error);
}

bool method_reload(const struct call *call, struct error *error)
{
    return enqueue(CHANGE_RELOAD, call, error);
}

bool method_reset(const struct call *call, struct error *error)
{
    return enqueue(CHANGE_RESET, call, error);
}

void changes_reload(struct control *control)
{
    struct error error;
    if (control->reload_is_queued)
        return;
    control->reload_is_queued = true;
    if (enqueue(CHANGE_RELOAD, &(struct call){.control = control}, &error))
        return;
    control->reload_is_queued = false;
    log_line(LEVEL_ERROR, "cannot reload: %s", error.message);
}

bool changes_begin(struct control *control, struct error *error)
{
    const struct ledger *ledger = &control->ledger;
    struct socket_drafts drafts = {0};
    bool begun = confine_to(ledger, error) && copies_make(ledger->live, NULL, true, error) &&
                 socket_drafts_init(&drafts, control->sockets.folder, ledger->live, NULL, error) &&
                 service_apply(&control->service, ledger->live, error);
    if (begun)
        sockets_adopt(&control->sockets, &drafts);
    else if (error->code == EINVAL)
        ledger_explain(ledger, error);
    socket_drafts_finish(&drafts, control->sockets.folder);
    /* A full disk is no reason to stay down: the next start makes the same of the same files. */
    struct error unsaved;
    if (begun && !ledger_save(ledger, &unsaved))
        log_line(LEVEL_WARNING, "cannot note the file's edits in the saved state: %s",
                 unsaved.message);
    return begun;
}

const cJSON *changes_differences(struct control *control)
{
    if (!control->differences)
        control->differences = ledger_differences(&control->ledger);
    return control->differences;
}
