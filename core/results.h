/* A frame's findings: a JSON object, built in place so that the frame path allocates nothing. */
#pragma once

#include "core/base.h"
#include "core/error.h"

/* Enough for what a mask's steps report. Ops that report add their own needs to it. */
#define MASK_RESULTS_BYTES 16384

/* Always a whole object, with its terminator. */
struct results {
    char *text;
    size_t capacity;
    size_t length;
};

struct results results_in(char *text, size_t capacity);

/* Adds a member, whose value the format gives. `key` needs no escaping. */
void results_add(struct results *results, const char *key, const char *format, ...) PRINTF_LIKE(3);

/* For a long value: returns where to write it, and how much room there is. The object is whole
 * again once results_end() is told where the value stops. */
char *results_begin(struct results *results, const char *key, size_t *room);
void results_end(struct results *results, char *end);
