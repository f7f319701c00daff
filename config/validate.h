/* The one validator: checks JSON against parameter tables, and fills the structs that they
 * describe. It knows nothing of cameras or ops. Thread-safe. */
#pragma once

#include "config/json.h"
#include "config/words.h"
#include "core/params.h"

/* Owns everything that validation allocates. Starts zeroed. */
struct arena {
    struct arena_block *newest;
};

void arena_finish(struct arena *arena);

/* `folder` is absolute: relative paths start there. Only PARAM_JSON points into `object`. */
bool validate(const cJSON *object, const struct param *table, void *result, const char *folder,
              struct arena *arena, struct error *error);
