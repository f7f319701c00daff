/* Parameter tables as JSON Schema, for `--schema`. Thread-safe. */
#pragma once

#include "config/json.h"
#include "core/params.h"

/* A JSON Schema (2020-12) for the object that `table` describes. The caller deletes it. */
cJSON *schema_create(const char *title, const struct param *table);
