/* Carries events from cameras' threads to subscribers. Posting never waits for the loop and
 * allocates nothing for a frame; when the queue is full, events are lost and counted. */
#pragma once

#include "daemon/observer.h"
#include "daemon/sockets.h"

enum event_kind {
    EVENT_FRAME,
    EVENT_CAMERA,
    EVENT_PIPELINE,
    EVENT_CONFIG,
    EVENT_KINDS
};

/* In the enum's order. A client's `subscriptions` has bit 1 << kind. */
extern const char *const event_names[EVENT_KINDS];

struct event_buffer {
    char *text; /* each event is a byte for its kind, and its subject and params as strings */
    size_t length;
    uint64_t lost[EVENT_KINDS];
};

struct events {
    struct sockets *sockets;
    uv_async_t wake;
    pthread_t loop_thread;
    _Atomic unsigned wanted; /* the kinds that have a subscriber */
    _Atomic bool engine_has_failed;
    pthread_mutex_t lock;
    struct event_buffer filling;
    struct event_buffer sending;
};

/* These are for the loop's thread. Close it after the cameras have stopped. */
bool events_init(struct events *events, uv_loop_t *loop, struct sockets *sockets,
                 struct error *error);
void events_close(struct events *events);
void events_note_subscribers(struct events *events);

/* Sends what is queued now. */
void events_flush(struct events *events);

/* Sends one at once, on the sockets that may know of `subject`, its camera or pipeline. */
void events_send(struct events *events, enum event_kind kind, const char *subject,
                 const char *params);

struct observer events_observer(struct events *events);
