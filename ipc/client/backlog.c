#include "ipc/client/backlog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ipc/client/failure.h"

#define MOST_BYTES (4 << 20)

/* In the words that the daemon uses for the events that it drops itself. */
#define LOST_EVENT "{\"jsonrpc\":\"2.0\",\"method\":\"lost\",\"params\":{\"count\":%zu}}"

struct event {
    STAILQ_ENTRY(event) link;
    char *text;
};

void backlog_init(struct backlog *backlog)
{
    *backlog = (struct backlog){.events = STAILQ_HEAD_INITIALIZER(backlog->events)};
}

static char *take_oldest(struct backlog *backlog)
{
    struct event *event = STAILQ_FIRST(&backlog->events);
    char *text = event->text;
    STAILQ_REMOVE_HEAD(&backlog->events, link);
    free(event);
    backlog->bytes -= strlen(text);
    return text;
}

void backlog_finish(struct backlog *backlog)
{
    while (!STAILQ_EMPTY(&backlog->events))
        free(take_oldest(backlog));
}

void backlog_add(struct backlog *backlog, const char *text)
{
    bool has_room = backlog->bytes < MOST_BYTES && backlog->lost == 0;
    struct event *event = has_room ? malloc(sizeof *event) : NULL;
    if (!event || !(event->text = strdup(text))) {
        free(event);
        backlog->lost++;
        return;
    }
    backlog->bytes += strlen(text);
    STAILQ_INSERT_TAIL(&backlog->events, event, link);
}

int backlog_take(struct backlog *backlog, char **text)
{
    *text = STAILQ_EMPTY(&backlog->events) ? NULL : take_oldest(backlog);
    if (*text || backlog->lost == 0)
        return FRISKET_OK;
    if (asprintf(text, LOST_EVENT, backlog->lost) < 0) {
        *text = NULL;
        return failure(FRISKET_SYSTEM, "out of memory");
    }
    backlog->lost = 0;
    return FRISKET_OK;
}
