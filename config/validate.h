/* The one validator: checks JSON against parameter tables, and fills the structs that they
 * describe. It knows nothing of cameras or ops. Thread-safe. */
#pragma once

#include "config/json.h"
#include "core/params.h"

/* Owns everything that validation allocates. Starts zeroed. */
struct arena {
    struct arena_block *newest;
};

void arena_finish(struct arena *arena);

/* `folder` is absolute: relative paths start there. Only PARAM_JSON points into `object`. */
bool validate(const cJSON *object, const struct param *table, void *result, const char *folder,
              struct arena *arena, struct error *error);

/* Gathers the words that were allowed in some place, to explain one that is not among them. */
struct word_list {
    const char *words[64];
    size_t count;
};

void word_list_add(struct word_list *list, const char *word);

/* Fails with "unknown NOUN ...", the nearest word, and all of them. */
bool fail_unknown(struct error *error, const char *noun, const char *word,
                  const struct word_list *allowed);

/* Finds a JSON string among the words, or fails as above. */
bool word_list_pick(const struct word_list *allowed, const cJSON *value, const char *noun,
                    int *index, struct error *error);
