/* The validator's leaves: values that hold no objects of a table. For validate.c alone. */
#pragma once

#include "config/arena.h"
#include "config/json.h"
#include "core/params.h"

struct reader {
    const char *folder; /* where relative paths start */
    struct arena *arena;
    struct error *error;
};

/* For any type but a group, a list or a map. */
bool read_plain_value(struct reader *reader, const cJSON *value, const struct param *param,
                      void *field);

/* Checks a name, and copies it. */
bool read_name(struct reader *reader, const char *name, const char **field);

/* For a parameter that holds many things: checks the value's type and how many it has, and
 * returns `size` zeroed bytes for each. */
void *reader_take_each(struct reader *reader, const cJSON *value, const struct param *param,
                       size_t size, size_t *count);

/* Fails with "must be WANTED, not ...". */
bool fail_type(struct reader *reader, const cJSON *value, const char *wanted);
