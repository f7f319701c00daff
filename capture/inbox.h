/* The daemon's end of a writer's connection: lends buffers, and takes commits. One writer at a
 * time. Thread-safe, and never waits for the writer. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "core/base.h"
#include "core/error.h"
#include "core/inbox_wire.h"

struct writer_status {
    pid_t pid;         /* 0 if none is connected */
    const char *fault; /* why none is; static text, to follow "the writer " */
    uint64_t commits;
};

struct writer_label {
    char text[3 * NAME_SIZE];
};

struct inbox {
    pthread_mutex_t lock;
    int epoll_fd; /* the owner's: made readable when the writer has news */
    int socket;
    uint32_t buffers;
    uint64_t taken; /* a bit for each buffer that is committed and not yet given back */
    struct writer_status status;

    /* Under the lock of the process's list of inboxes. */
    LIST_ENTRY(inbox) link;
    uint64_t serial; /* of its last writer; 0 while it is not in the list */
    struct writer_label label;
};

/* What a new writer is handed. The receiver closes both descriptors. */
struct writer_grant {
    int memory_fd;
    int socket_fd;
    uint32_t buffers;
    size_t buffer_bytes;
    uint64_t serial; /* no other writer of the process has it */
};

void inbox_init(struct inbox *inbox, int epoll_fd, uint32_t buffers);
void inbox_finish(struct inbox *inbox);

/* Sets the grant's descriptors and `buffers`. EBUSY if there is a writer already. */
bool inbox_connect(struct inbox *inbox, pid_t pid, int memory_fd, struct writer_grant *grant,
                   struct error *error);

/* False if there is none waiting. A writer that has left or sent nonsense is disconnected. */
bool inbox_take(struct inbox *inbox, struct inbox_commit *commit);
void inbox_give_back(struct inbox *inbox, uint32_t buffer);

struct writer_status inbox_status(struct inbox *inbox);

/* A writer's connection is its own, so taking back a right needs a way to find it. */
void inbox_label(uint64_t serial, struct writer_label label);
void inbox_hang_up(struct writer_label label);
