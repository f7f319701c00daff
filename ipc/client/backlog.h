/* Events that have arrived and have not been taken, as while a call awaited its reply. One thread
 * at a time. Not installed. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

struct backlog {
    STAILQ_HEAD(, event) events;
    size_t bytes;
    size_t lost; /* after the last of them */
};

void backlog_init(struct backlog *backlog);
void backlog_finish(struct backlog *backlog);

/* Copies the text; or counts it as lost, so that a program that takes no events does not grow. */
void backlog_add(struct backlog *backlog, const char *text);

/* Sets *text to the oldest, to free(), or to NULL if there is none. Returns an enum frisket_result.
 */
int backlog_take(struct backlog *backlog, char **text);
