#include "core/lines.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_ROOM_BYTES 4096

void lines_finish(struct lines *lines)
{
    free(lines->bytes);
    *lines = (struct lines){0};
}

struct iovec lines_make_room(struct lines *lines)
{
    if (lines->start > 0) {
        lines->end -= lines->start;
        lines->scanned -= lines->start;
        memmove(lines->bytes, lines->bytes + lines->start, lines->end);
        lines->start = 0;
    }
    if (lines->capacity - lines->end < LEAST_ROOM_BYTES) {
        size_t capacity = 2 * lines->capacity + LEAST_ROOM_BYTES;
        /* A line with no newline needs one more byte for its terminator. */
        char *larger = realloc(lines->bytes, capacity + 1);
        if (!larger)
            return (struct iovec){0};
        lines->bytes = larger;
        lines->capacity = capacity;
    }
    return (struct iovec){lines->bytes + lines->end, lines->capacity - lines->end};
}

size_t lines_next_length(struct lines *lines)
{
    if (lines->scanned < lines->end) {
        char *newline = memchr(lines->bytes + lines->scanned, '\n', lines->end - lines->scanned);
        lines->scanned = newline ? (size_t)(newline - lines->bytes) : lines->end;
    }
    return lines->scanned - lines->start;
}

bool lines_has_whole(struct lines *lines)
{
    return lines->start + lines_next_length(lines) < lines->end;
}

char *lines_take(struct lines *lines)
{
    char *line = lines->bytes + lines->start;
    line[lines_next_length(lines)] = '\0';
    lines->scanned = MIN(lines->scanned + 1, lines->end);
    lines->start = lines->scanned;
    return line;
}
