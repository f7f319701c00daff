/* Messages that tell what was allowed. Thread-safe. */
#pragma once

#include "config/json.h"

/* Gathers the words that were allowed in some place, to explain one that is not among them. */
struct word_list {
    const char *words[64];
    size_t count;
};

void word_list_add(struct word_list *list, const char *word);

/* Adds the words to the message, with commas. */
void word_list_append(struct error *error, const struct word_list *list);

/* Fails with "unknown NOUN ...", the nearest word, and all of them. */
bool fail_unknown(struct error *error, const char *noun, const char *word,
                  const struct word_list *allowed);

/* Finds a JSON string among the words, or fails as above. */
bool word_list_pick(const struct word_list *allowed, const cJSON *value, const char *noun,
                    int *index, struct error *error);
