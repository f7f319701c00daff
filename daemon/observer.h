/* Who hears of frames and of changes of state: the socket's subscribers, or `--batch`.
 * Called on cameras' threads, several at once. */
#pragma once

#include "daemon/record.h"
#include "ipc/ring.h"

#define FRAME_JSON_SIZE 1024

/* Good during the call alone. */
struct published {
    const char *pipeline;
    const struct image_layout *layout;
    const struct slot_view *slot;
};

struct observer {
    void *context;
    void (*frame)(void *context, const struct published *frame);

    /* `noun` is "camera" or "pipeline". */
    void (*state)(void *context, const char *noun, const char *name, enum state state,
                  const char *reason);

    /* Optional: the process is about to end. It may end it itself, and may wait a moment. */
    void (*failure)(void *context);
};

/* The params of a `frame` event, up to the results; they and a closing brace are to follow. */
void published_print(const struct published *frame, char text[FRAME_JSON_SIZE]);

/* Sets a record's state; and if that is news, logs it and tells the observer. */
void observer_report(const struct observer *observer, struct record *record, const char *noun,
                     const char *name, enum state state, const char *reason);

/* Ends the process with status 1, from any thread. CUDA's errors last as long as the process, and
 * a kernel cannot be stopped, so only a new one can recover. */
_Noreturn void observer_fail(const struct observer *observer, const struct error *error);
