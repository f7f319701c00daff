/* Comparing and merging versions of a config document. Thread-safe. */
#pragma once

#include "config/json.h"

/* The order of an object's keys does not count. Either may be NULL. */
bool json_equal(const cJSON *first, const cJSON *second);

/* A copy of `ours` in which what was edited from `before` to `after` is as in `after`.
 * NULL if memory ran out. */
cJSON *merge_edits(const cJSON *before, const cJSON *after, const cJSON *ours);

/* The same place in three documents; NULL where one has nothing. */
struct difference {
    const char *path; /* a JSON Pointer */
    const cJSON *before;
    const cJSON *after;
    const cJSON *other;
};

/* Visits each place where `after` differs from `before`. */
void merge_visit_differences(const cJSON *before, const cJSON *after, const cJSON *other,
                             void (*visit)(void *context, const struct difference *difference),
                             void *context);
