#pragma once

#include "config/json.h"
#include "tests/fuzz/fuzz.h"

/* A valid config. The caller deletes it. */
static inline cJSON *example_config(void)
{
    return cJSON_Parse(
        "{\"cameras\": {\"c\": {\"pattern\": \"bars\", \"fps\": 5, \"privacy\": {\"a\": "
        "{\"type\": \"all\"}}}}, \"pipelines\": {\"p\": {\"camera\": \"c\", \"mask\": [{\"type\": "
        "\"rect\", \"name\": \"zone\", \"width\": 1, \"height\": 1}, {\"type\": \"invert\"}]}}}");
}
