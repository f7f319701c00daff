/* config.patch, config.set and config.remove. Building rings and stopping cameras takes time, so
 * changes are applied on a worker thread, one at a time and in the order that they came. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/edit.h"
#include "core/log.h"
#include "daemon/methods.h"

struct queued_change {
    STAILQ_ENTRY(queued_change) link;
    uv_work_t work;
    struct call call;
    uint64_t generation; /* the result; 0 if it was refused */
    struct error error;
};

static bool edit(cJSON **document, const struct arguments *arguments, struct error *error)
{
    if (arguments->patch)
        return edit_patch(document, arguments->patch, error);
    if (arguments->value)
        return edit_set(document, arguments->path->valuestring, arguments->value, error);
    return edit_remove(document, arguments->path->valuestring, error);
}

/* Only this thread changes the service's settings, so it reads them without a lock. */
static bool apply(const struct call *call, struct error *error)
{
    struct service *service = &call->control->service;
    double expected = call->arguments.generation;
    if (expected != 0 && expected != (double)service->generation)
        return fail(error, ESTALE,
                    "the config has changed: its generation is %" PRIu64 ", not %.17g",
                    service->generation, expected);
    cJSON *document = cJSON_Duplicate(service->settings->document, true);
    if (!document)
        return fail(error, ENOMEM, "out of memory");
    if (!edit(&document, &call->arguments, error)) {
        cJSON_Delete(document);
        return false;
    }
    struct settings *settings = settings_create(document, call->control->folder, error);
    bool applied = settings && service_apply(service, settings, error);
    settings_release(settings);
    return applied;
}

static void on_work(uv_work_t *work)
{
    struct queued_change *change = work->data;
    if (apply(&change->call, &change->error))
        change->generation = change->call.control->service.generation;
}

static void answer(struct queued_change *change)
{
    struct control *control = change->call.control;
    if (change->generation == 0) {
        server_refuse(change->call.client, &change->error);
        return;
    }
    char params[48];
    snprintf(params, sizeof params, "{\"generation\":%" PRIu64 "}", change->generation);
    log_line(LEVEL_DEBUG, "process %d made generation %" PRIu64, change->call.client->pid,
             change->generation);
    /* Events of the old settings go out before the reply. */
    events_flush(&control->events);
    server_reply(change->call.client, cJSON_CreateRaw(params));
    if (control->server)
        server_notify(control->server, 1u << EVENT_CONFIG, event_names[EVENT_CONFIG], params);
}

static void on_done(uv_work_t *work, int status)
{
    (void)status;
    struct queued_change *change = work->data;
    struct control *control = change->call.control;
    answer(change);
    STAILQ_REMOVE_HEAD(&control->changes, link);
    free(change);
    if (!STAILQ_EMPTY(&control->changes))
        uv_queue_work(&control->loop, &STAILQ_FIRST(&control->changes)->work, on_work, on_done);
}

bool method_change(const struct call *call, struct error *error)
{
    struct control *control = call->control;
    if (call->arguments.path && !cJSON_IsString(call->arguments.path))
        return fail_at(error, "path", "must be a string, not %s",
                       json_type_name(call->arguments.path));
    struct queued_change *change = allocate(1, sizeof *change, error);
    if (!change)
        return false;
    change->call = *call;
    change->work.data = change;
    if (STAILQ_EMPTY(&control->changes))
        uv_queue_work(&control->loop, &change->work, on_work, on_done);
    STAILQ_INSERT_TAIL(&control->changes, change, link);
    return true;
}
