#include "daemon/observer.h"

#include <inttypes.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "capture/source.h"
#include "core/log.h"

void published_print(const struct published *frame, char text[FRAME_JSON_SIZE])
{
    const struct ring_slot *slot = frame->slot->header;
    snprintf(text, FRAME_JSON_SIZE,
             "{\"pipeline\":\"%s\",\"sequence\":%" PRIu64 ",\"generation\":%" PRIu64
             ",\"width\":%u,\"height\":%u,\"format\":\"%s\",\"coverage\":%.9g"
             ",\"driver_sequence\":%" PRIu64 ",\"tag\":%" PRIu64 ",\"timestamp_us\":%" PRId64
             ",\"clock\":\"%s\",\"dequeued_us\":%" PRId64 ",\"published_us\":%" PRId64
             ",\"results\":",
             frame->pipeline, slot->sequence, slot->generation, slot->width, slot->height,
             slot->format, slot->coverage, slot->driver_sequence, slot->tag, slot->timestamp_us,
             slot->clock == CLOCK_OF_HOST ? "monotonic" : "source", slot->dequeued_us,
             slot->published_us);
}

void observer_report(const struct observer *observer, struct record *record, const char *noun,
                     const char *name, enum state state, const char *reason)
{
    static const enum log_level levels[] = {[STATE_WAITING] = LEVEL_WARNING,
                                            [STATE_STREAMING] = LEVEL_INFO,
                                            [STATE_FAILED] = LEVEL_ERROR};
    if (!record_set_state(record, state, reason))
        return;
    if (record_may_log(record))
        log_line(levels[state], "%s %s: %s%s%s", noun, name, state_names[state],
                 reason[0] ? ": " : "", reason);
    observer->state(observer->context, noun, name, state, reason);
}

void observer_fail(const struct observer *observer, const struct error *error)
{
    static atomic_flag is_logged = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_logged)) {
        log_line(LEVEL_ERROR, "the engine has failed, so the daemon stops: %s", error->message);
        sd_notifyf(0, "STATUS=The engine has failed: %s", error->message);
    }
    if (observer->failure)
        observer->failure(observer->context);
    _exit(1);
}
