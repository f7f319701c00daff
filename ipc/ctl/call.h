#pragma once

#include "config/json.h"
#include "ipc/ctl/commands.h"

/* Calls a method and returns the exit status, having complained of any failure.
 * It takes `params`, which may be NULL. The caller deletes *result. */
int call_method(const struct invocation *invocation, const char *method, cJSON *params,
                cJSON **result);

/* Indented. */
void print_json(const cJSON *value);
