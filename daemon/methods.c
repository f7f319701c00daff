#include "daemon/methods.h"

#include <string.h>

#include "daemon/rings.h"

#define ARGUMENT(field) offsetof(struct arguments, field)

#define PATH_PARAM                                                             \
    {                                                                          \
        "path", PARAM_JSON, ARGUMENT(path), "a JSON Pointer", .required = true \
    }
#define GENERATION_PARAM                                                      \
    {                                                                         \
        "generation", PARAM_NUMBER, ARGUMENT(generation), "expected", 1, 9e15 \
    }
#define PERSIST_PARAM                                                                   \
    {                                                                                   \
        "persist", PARAM_BOOL, ARGUMENT(persist), "whether it is saved", .preset = true \
    }
#define CAMERA_PARAM                                                         \
    {                                                                        \
        "camera", PARAM_NAME, ARGUMENT(camera), "its name", .required = true \
    }

struct method {
    const char *name;
    bool (*run)(const struct call *call, struct error *error);
    struct param params[6];
    bool is_for_all; /* limited sockets too; it must heed the call's rights */
};

static bool get_config(const struct call *call, UNUSED struct error *error)
{
    struct service *service = &call->control->service;
    cJSON *result = cJSON_CreateObject();
    pthread_mutex_lock(&service->view_lock);
    struct settings *settings = settings_keep(service->settings);
    json_add_u64(result, "generation", service->generation);
    pthread_mutex_unlock(&service->view_lock);
    cJSON_AddItemReferenceToObject(result, "config", settings->document);
    server_reply(call->client, result);
    settings_release(settings);
    return true;
}

static bool get_differences(const struct call *call, UNUSED struct error *error)
{
    cJSON *result = cJSON_CreateObject();
    cJSON_AddItemReferenceToObject(result, "changes", (cJSON *)changes_differences(call->control));
    server_reply(call->client, result);
    return true;
}

static bool read_events(const cJSON *list, unsigned *subscriptions, struct error *error)
{
    struct word_list names = {.count = 0};
    for (size_t kind = 0; kind < EVENT_KINDS; kind++)
        word_list_add(&names, event_names[kind]);
    if (!cJSON_IsArray(list))
        return fail(error, EINVAL, "must be a list, not %s", json_type_name(list));
    *subscriptions = 0;
    for (const cJSON *name = list->child; name; name = name->next) {
        int kind = 0;
        if (!words_pick(words_of(&names), name, "event", &kind, error))
            return false;
        *subscriptions |= 1u << kind;
    }
    return true;
}

static bool subscribe(const struct call *call, struct error *error)
{
    unsigned subscriptions = (1u << EVENT_KINDS) - 1;
    if (call->arguments.events && !read_events(call->arguments.events, &subscriptions, error))
        return fail_within(error, "events");
    events_flush(&call->control->events);
    call->client->subscriptions = subscriptions;
    events_note_subscribers(&call->control->events);
    cJSON *result = cJSON_CreateObject();
    cJSON *events = cJSON_AddArrayToObject(result, "events");
    for (size_t kind = 0; kind < EVENT_KINDS; kind++)
        if (subscriptions >> kind & 1)
            json_append_string(events, event_names[kind]);
    server_reply(call->client, result);
    return true;
}

static const char *const mask_formats[] = {"bits", "bytes", NULL};

static const struct method methods[] = {
    {"status", method_status, .is_for_all = true},
    {"cameras.list", method_list_cameras},
    {"camera.restart", method_restart_camera, {CAMERA_PARAM}},
    {"config.get", get_config},
    {"config.diff", get_differences},
    {"config.reload", method_reload, {GENERATION_PARAM}},
    {"config.reset", method_reset, {GENERATION_PARAM}},
    {"config.patch",
     method_change,
     {{"patch", PARAM_JSON, ARGUMENT(patch), "a merge patch", .required = true},
      GENERATION_PARAM,
      PERSIST_PARAM}},
    {"config.set",
     method_change,
     {PATH_PARAM,
      {"value", PARAM_JSON, ARGUMENT(value), "any JSON", .required = true},
      GENERATION_PARAM,
      PERSIST_PARAM}},
    {"config.remove", method_change, {PATH_PARAM, GENERATION_PARAM, PERSIST_PARAM}},
    {"subscribe",
     subscribe,
     {{"events", PARAM_JSON, ARGUMENT(events), "their names"}},
     .is_for_all = true},
    {"frames.open",
     method_open_frames,
     {{"pipeline", PARAM_NAME, ARGUMENT(pipeline), "its name", .required = true}},
     .is_for_all = true},
    {"feed.open",
     method_open_feed,
     {CAMERA_PARAM, {"mask", PARAM_NAME, ARGUMENT(name), "the client steps' name"}},
     .is_for_all = true},
    {"mask.open",
     method_open_mask,
     {CAMERA_PARAM,
      {"name", PARAM_NAME, ARGUMENT(name), "the client steps' name"},
      {"width", PARAM_INTEGER, ARGUMENT(width), "of the masks", 1, IMAGE_MAX_SIDE},
      {"height", PARAM_INTEGER, ARGUMENT(height), "of the masks", 1, IMAGE_MAX_SIDE},
      {"format", PARAM_CHOICE, ARGUMENT(is_bytes), "of the masks", .choices = mask_formats}},
     .is_for_all = true},
};

static const struct method *find_method(const char *name, bool is_limited, struct error *error)
{
    struct word_list names = {.count = 0};
    for (size_t index = 0; index < COUNT_OF(methods); index++) {
        if (is_limited && !methods[index].is_for_all)
            continue;
        if (strcmp(name, methods[index].name) == 0)
            return &methods[index];
        word_list_add(&names, methods[index].name);
    }
    fail_unknown(error, "method", name, words_of(&names));
    if (is_limited)
        error_append(error, " (this is a limited socket)");
    error->code = ENOSYS;
    return NULL;
}

void methods_call(void *context, struct client *client, const char *name, const cJSON *params)
{
    struct call call = {context, client, ((const struct entrance *)client->entrance)->rights};
    const char *folder = call.control->ledger.origins->config_folder;
    struct arena arena = {0};
    struct error error;
    const struct method *method = find_method(name, call.rights != NULL, &error);
    if (!method || !validate(params, method->params, &call.arguments, folder, &arena, &error) ||
        !method->run(&call, &error))
        server_refuse(client, &error);
    arena_finish(&arena);
}

void methods_forget_client(void *context, struct client *client)
{
    struct control *control = context;
    if (client->has_readers)
        rings_forget_client(client->id);
    if (control->events.wanted)
        events_note_subscribers(&control->events);
}
