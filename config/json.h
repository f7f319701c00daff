/* Strict JSON over cJSON, which by itself accepts text that it then misreads. Thread-safe. */
#pragma once

#include <cjson/cJSON.h>
#include <stdio.h>

#include "core/base.h"
#include "core/error.h"

#define JSON_MAX_DEPTH 32
#define JSON_MAX_FILE_BYTES (16 << 20)

/* The caller deletes the result. An error names the line and column, or has the path. */
cJSON *json_parse(const char *text, size_t length, struct error *error);
cJSON *json_read(FILE *file, struct error *error);
cJSON *json_read_file(const char *path, struct error *error);

/* "a string", "a list" and so on, for messages. */
const char *json_type_name(const cJSON *value);

/* Whether it only holds things by name, as "privacy" does. Absence then means an empty one. */
bool json_is_collection(const cJSON *value);

/* Exact over the whole range, which cJSON's doubles are not. */
void json_add_u64(cJSON *object, const char *key, uint64_t value);

/* A string, as text_repair() leaves it; or null if the text is NULL or empty. */
void json_add_text(cJSON *object, const char *key, const char *text);

/* Returns the new, empty element. */
cJSON *json_append_object(cJSON *list);
void json_append_string(cJSON *list, const char *text);

#define json_get(object, key) cJSON_GetObjectItemCaseSensitive(object, key)
