/* Seeded inputs, and plans, for the C tests and the benchmark. */
#pragma once

#include "config/validate.h"
#include "gpu/ops/op.h"
#include "gpu/runner.h"

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static inline uint32_t random_between(uint64_t *state, uint32_t least, uint32_t most)
{
    return least + (uint32_t)(random_next(state) % ((uint64_t)most - least + 1));
}

/* From 0, and below 1. */
static inline float random_fraction(uint64_t *state)
{
    return (float)(random_next(state) >> 40) / (1 << 24);
}

/* With `as_floats`, floats between 0 and 1; else any bytes. */
static inline void random_fill(uint64_t *state, void *memory, size_t size, bool as_floats)
{
    for (size_t at = 0; as_floats && at < size / sizeof(float); at++)
        ((float *)memory)[at] = random_fraction(state);
    for (size_t at = 0; !as_floats && at < size; at++)
        ((uint8_t *)memory)[at] = (uint8_t)random_next(state);
}

/* Takes `ops`, a JSON list, in place of the request's. */
static inline bool plan_from_json(struct plan *plan, struct plan_request request, cJSON *ops,
                                  struct error *error)
{
    static const struct param table[] = {
        {"ops", PARAM_LIST, 0, "", 0, MAX_OPS, .family = &op_family}, {NULL}};
    cJSON *config = cJSON_CreateObject();
    cJSON_AddItemToObject(config, "ops", ops);
    struct arena arena = {0};
    bool planned = validate(config, table, &request.ops, "/", &arena, error) &&
                   plan_make(plan, &request, error);
    arena_finish(&arena);
    cJSON_Delete(config);
    return planned;
}
