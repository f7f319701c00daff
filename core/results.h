/* A frame's findings: a JSON object, built in place so that the frame path allocates nothing. */
#pragma once

#include "core/base.h"
#include "core/error.h"

#define RESULTS_SIZE 8192

struct results {
    size_t length;
    char text[RESULTS_SIZE];
};

void results_clear(struct results *results);

/* Adds a member, whose value the format gives. `key` needs no escaping. */
void results_add(struct results *results, const char *key, const char *format, ...) PRINTF_LIKE(3);
