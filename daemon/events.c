#include "daemon/events.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES (4 << 20)

/* How long a failed thread waits for the loop to tell the clients. */
#define FAREWELL_S 2

const char *const event_names[EVENT_KINDS] = {"frame", "camera", "pipeline", "config"};

/* The params come in three pieces. */
static void post(struct events *events, enum event_kind kind, const char *subject,
                 const char *first, const char *second, const char *third)
{
    size_t size = strlen(subject) + 1 + strlen(first) + strlen(second) + strlen(third) + 1;
    struct event_buffer *buffer = &events->filling;
    pthread_mutex_lock(&events->lock);
    if (buffer->length + 1 + size > BUFFER_BYTES) {
        buffer->lost[kind]++;
    } else {
        buffer->text[buffer->length] = (char)kind;
        char *params = stpcpy(buffer->text + buffer->length + 1, subject) + 1;
        stpcpy(stpcpy(stpcpy(params, first), second), third);
        buffer->length += 1 + size;
    }
    pthread_mutex_unlock(&events->lock);
    uv_async_send(&events->wake);
}

static void on_frame(void *context, const struct published *frame)
{
    struct events *events = context;
    if (!(events->wanted & 1u << EVENT_FRAME))
        return;
    char params[FRAME_JSON_SIZE];
    published_print(frame, params);
    post(events, EVENT_FRAME, frame->pipeline, params, frame->slot->results.text, "}");
}

static void on_state(void *context, const char *noun, const char *name, enum state state,
                     const char *reason)
{
    struct events *events = context;
    enum event_kind kind = strcmp(noun, "camera") == 0 ? EVENT_CAMERA : EVENT_PIPELINE;
    if (!(events->wanted & 1u << kind))
        return;
    cJSON *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, noun, name);
    cJSON_AddStringToObject(params, "state", state_names[state]);
    json_add_text(params, "reason", reason);
    char *text = cJSON_PrintUnformatted(params);
    if (text)
        post(events, kind, name, text, "", "");
    free(text);
    cJSON_Delete(params);
}

/* A process with a hung kernel can be slow to end, so its sockets are closed first. */
static _Noreturn void say_farewell(struct events *events)
{
    const struct settings *settings = events->sockets->settings;
    for (size_t index = 0; settings && index < settings->pipelines.count; index++)
        on_state(events, "pipeline", settings->pipelines.at[index].key, STATE_FAILED,
                 "the engine has failed, so the daemon stops");
    events_flush(events);
    sockets_stop(events->sockets);
    _exit(1);
}

static void on_failure(void *context)
{
    struct events *events = context;
    if (pthread_equal(pthread_self(), events->loop_thread))
        say_farewell(events);
    events->engine_has_failed = true;
    uv_async_send(&events->wake);
    sleep(FAREWELL_S);
}

struct observer events_observer(struct events *events)
{
    return (struct observer){events, on_frame, on_state, on_failure};
}

static bool may_know(const struct socket_settings *rights, enum event_kind kind,
                     const char *subject)
{
    if (kind == EVENT_CONFIG)
        return !rights;
    return kind == EVENT_CAMERA ? access_shows_camera(rights, subject)
                                : access_allows(rights, RIGHT_READ, subject);
}

void events_send(struct events *events, enum event_kind kind, const char *subject,
                 const char *params)
{
    for (size_t index = 0; index < events->sockets->count; index++) {
        const struct entrance *entrance = events->sockets->entrances[index];
        if (may_know(entrance->rights, kind, subject))
            server_notify(entrance->server, 1u << kind, event_names[kind], params);
    }
}

/* The count is of everyone's events, so a limited socket hears only that some were lost. */
static void count_lost(struct events *events, enum event_kind kind, uint64_t count)
{
    for (size_t index = 0; index < events->sockets->count; index++) {
        const struct entrance *entrance = events->sockets->entrances[index];
        server_count_lost(entrance->server, 1u << kind, entrance->rights ? 1 : count);
    }
}

void events_flush(struct events *events)
{
    pthread_mutex_lock(&events->lock);
    struct event_buffer full = events->filling;
    events->filling = (struct event_buffer){.text = events->sending.text};
    events->sending = full;
    pthread_mutex_unlock(&events->lock);
    for (const char *event = full.text; event < full.text + full.length;) {
        unsigned kind = (unsigned char)*event++;
        const char *params = event + strlen(event) + 1;
        events_send(events, kind, event, params);
        event = params + strlen(params) + 1;
    }
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++)
        if (full.lost[kind] > 0)
            count_lost(events, kind, full.lost[kind]);
}

void events_note_subscribers(struct events *events)
{
    unsigned wanted = 0;
    for (size_t index = 0; index < events->sockets->count; index++)
        wanted |= server_subscriptions(events->sockets->entrances[index]->server);
    events->wanted = wanted;
}

static void on_wake(uv_async_t *wake)
{
    struct events *events = wake->data;
    if (events->engine_has_failed)
        say_farewell(events);
    events_flush(events);
}

static void free_buffers(struct events *events)
{
    free(events->filling.text);
    free(events->sending.text);
}

bool events_init(struct events *events, uv_loop_t *loop, struct sockets *sockets,
                 struct error *error)
{
    *events = (struct events){
        .sockets = sockets,
        .loop_thread = pthread_self(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .filling.text = allocate(BUFFER_BYTES, 1, error),
        .sending.text = allocate(BUFFER_BYTES, 1, error),
        .wake.data = events,
    };
    if (events->filling.text && events->sending.text &&
        uv_async_init(loop, &events->wake, on_wake) == 0) {
        uv_unref((uv_handle_t *)&events->wake);
        return true;
    }
    free_buffers(events);
    return fail(error, ENOMEM, "out of memory or descriptors");
}

void events_close(struct events *events)
{
    uv_close((uv_handle_t *)&events->wake, NULL);
    free_buffers(events);
}
