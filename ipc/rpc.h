/* The text of JSON-RPC 2.0 messages. The caller frees whatever these return. */
#pragma once

#include "config/json.h"
#include "ipc/protocol.h"

/* Returns a request whose "method" is a string and whose "params", if any, are by name.
 * Otherwise *refusal is the answer to send; it stays NULL for a blank line. */
cJSON *rpc_parse_request(const char *line, size_t length, char **refusal);

/* `id` may be NULL. */
char *rpc_print_result(const cJSON *id, const cJSON *result);
char *rpc_print_error(const cJSON *id, enum rpc_code code, const struct error *error);

enum rpc_code rpc_code_for(const struct error *error);
