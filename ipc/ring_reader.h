/* The daemon's end of one reader of a ring: its page, and the two ways to wake it. The ring's
 * locks cover it. */
#pragma once

#include <sys/types.h>

#include "core/memory.h"
#include "ipc/ring_layout.h"

struct ring_reader {
    struct shared_memory page;
    int wake_fd; /* -1 once it is dismissed */

    /* The ring's. */
    struct ring_reader *next;
    uint64_t client;
    pid_t pid;
    uint64_t broken_holds;
};

/* Fills `fds` as in struct reader_grant. `ring_fd` is only lent. */
struct ring_reader *ring_reader_create(int ring_fd, int fds[3], struct error *error);
void ring_reader_destroy(struct ring_reader *reader);

void ring_reader_wake(const struct ring_reader *reader);

/* Tells it that the ring has ended. Its holds still count. */
void ring_reader_dismiss(struct ring_reader *reader);

/* The reader may write anything there, at any time. */
static inline struct reader_page *ring_reader_page(const struct ring_reader *reader)
{
    return (struct reader_page *)reader->page.mapping.host;
}
