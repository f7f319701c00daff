/* Messages that tell what was allowed. Thread-safe. */
#pragma once

#include "config/json.h"
#include "core/params.h"

/* Gathers the names of a table's rows. */
struct word_list {
    const char *words[128];
    size_t count;
};

void word_list_add(struct word_list *list, const char *word);

/* It points into the list. */
static inline struct texts words_of(const struct word_list *list)
{
    return (struct texts){list->words, list->count};
}

/* Adds the words to the message, with commas; or as many as leave room, and a count of the rest. */
void words_append(struct error *error, struct texts words);

/* Fails with "unknown NOUN ...", the nearest word, and the list. */
bool fail_unknown(struct error *error, const char *noun, const char *word, struct texts allowed);

/* Finds a JSON string among the words, or fails as above. */
bool words_pick(struct texts allowed, const cJSON *value, const char *noun, int *index,
                struct error *error);
