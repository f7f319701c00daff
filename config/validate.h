/* The one validator: checks JSON against parameter tables, and fills the structs that they
 * describe. It knows nothing of cameras or ops. Thread-safe. */
#pragma once

#include "config/arena.h"
#include "config/json.h"
#include "config/words.h"
#include "core/params.h"

/* `folder` is absolute: relative paths start there. Only PARAM_JSON points into `object`. */
bool validate(const cJSON *object, const struct param *table, void *result, const char *folder,
              struct arena *arena, struct error *error);
