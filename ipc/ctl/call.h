/* Calling the daemon's methods, and reading their results. One thread a connection. */
#pragma once

#include "config/json.h"
#include "ipc/ctl/commands.h"

/* Returns an enum frisket_result. It takes `params`, which may be NULL. Unless `result` is NULL,
 * the caller deletes *result. */
int call_daemon(struct frisket *daemon, const char *method, cJSON *params, cJSON **result);

/* The result of a method that has no parameters, to delete; or NULL, with frisket_error(). */
cJSON *ask_daemon(struct frisket *daemon, const char *method);

/* As call_daemon(), but it returns the exit status, having complained of any failure. */
int call_method(const struct invocation *invocation, const char *method, cJSON *params,
                cJSON **result);

/* Indented. */
void print_json(const cJSON *value);

/* An object's member; "-" or 0 if it has none of that type. */
const char *text_at(const cJSON *object, const char *key);
double number_at(const cJSON *object, const char *key);
