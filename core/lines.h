/* Bytes from a socket, taken a line at a time. It starts zeroed. One thread at a time. */
#pragma once

#include <sys/uio.h>

#include "core/base.h"

struct lines {
    char *bytes;
    size_t capacity;
    size_t start;   /* of the next line */
    size_t scanned; /* no newline lies between `start` and this */
    size_t end;     /* the reader adds to it what it puts in the room */
};

/* Leaves it as it started. */
void lines_finish(struct lines *lines);

/* Where to read into; empty if memory ran out. The lines that were taken are no longer good. */
struct iovec lines_make_room(struct lines *lines);

/* Whether the next line has come in full. */
bool lines_has_whole(struct lines *lines);

/* Of as much as has come of the next line, without its newline. */
size_t lines_next_length(struct lines *lines);

/* The next line, whole or not, with a terminator in place of its newline. Some must have come. */
char *lines_take(struct lines *lines);
