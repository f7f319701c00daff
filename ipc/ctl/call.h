#pragma once

#include "config/json.h"
#include "ipc/ctl/commands.h"

/* Calls a method and returns the exit status, having complained of any failure.
 * It takes `params`, which may be NULL. The caller deletes *result. */
int call_method(const struct invocation *invocation, const char *method, cJSON *params,
                cJSON **result);

/* Indented. */
void print_json(const cJSON *value);

/* An object's member; "-" or 0 if it has none of that type. */
const char *text_at(const cJSON *object, const char *key);
double number_at(const cJSON *object, const char *key);
