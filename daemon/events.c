#include "daemon/events.h"

#include <stdlib.h>
#include <string.h>

#define BUFFER_BYTES (4 << 20)

const char *const event_names[EVENT_KINDS] = {"frame", "camera", "pipeline", "config"};

/* The params come in three pieces. */
static void post(struct events *events, enum event_kind kind, const char *first, const char *second,
                 const char *third)
{
    size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
    struct event_buffer *buffer = &events->filling;
    pthread_mutex_lock(&events->lock);
    if (buffer->length + 1 + size > BUFFER_BYTES) {
        buffer->lost[kind]++;
    } else {
        buffer->text[buffer->length] = (char)kind;
        stpcpy(stpcpy(stpcpy(buffer->text + buffer->length + 1, first), second), third);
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
    post(events, EVENT_FRAME, params, frame->slot->results.text, "}");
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
        post(events, kind, text, "", "");
    free(text);
    cJSON_Delete(params);
}

struct observer events_observer(struct events *events)
{
    return (struct observer){events, on_frame, on_state};
}

void events_flush(struct events *events)
{
    pthread_mutex_lock(&events->lock);
    struct event_buffer full = events->filling;
    events->filling = (struct event_buffer){.text = events->sending.text};
    events->sending = full;
    pthread_mutex_unlock(&events->lock);
    if (!events->server)
        return;
    for (const char *event = full.text; event < full.text + full.length;) {
        unsigned kind = (unsigned char)*event++;
        server_notify(events->server, 1u << kind, event_names[kind], event);
        event += strlen(event) + 1;
    }
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++)
        if (full.lost[kind] > 0)
            server_count_lost(events->server, 1u << kind, full.lost[kind]);
}

void events_note_subscribers(struct events *events)
{
    events->wanted = events->server ? server_subscriptions(events->server) : 0;
}

static void on_wake(uv_async_t *wake)
{
    events_flush(wake->data);
}

static void free_buffers(struct events *events)
{
    free(events->filling.text);
    free(events->sending.text);
}

bool events_init(struct events *events, uv_loop_t *loop, struct error *error)
{
    *events = (struct events){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .filling.text = allocate(BUFFER_BYTES, 1, error),
        .sending.text = allocate(BUFFER_BYTES, 1, error),
        .wake.data = events,
    };
    if (events->filling.text && events->sending.text &&
        uv_async_init(loop, &events->wake, on_wake) == 0)
        return true;
    free_buffers(events);
    return fail(error, ENOMEM, "out of memory or descriptors");
}

void events_close(struct events *events)
{
    uv_close((uv_handle_t *)&events->wake, NULL);
    free_buffers(events);
}
