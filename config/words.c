#include "config/words.h"

#include <string.h>

#include "core/text.h"

void word_list_add(struct word_list *list, const char *word)
{
    if (list->count < COUNT_OF(list->words))
        list->words[list->count++] = word;
}

void word_list_append(struct error *error, const struct word_list *list)
{
    for (size_t index = 0; index < list->count; index++)
        error_append(error, "%s%s", index > 0 ? ", " : "", list->words[index]);
}

bool fail_unknown(struct error *error, const char *noun, const char *word,
                  const struct word_list *allowed)
{
    const char *nearest = NULL;
    /* A slip changes at most a third of a word. */
    size_t least = MAX(strlen(word), 3) / 3 + 1;
    for (size_t index = 0; index < allowed->count; index++) {
        size_t distance = text_distance(word, allowed->words[index]);
        if (distance < least) {
            least = distance;
            nearest = allowed->words[index];
        }
    }
    error_set(error, EINVAL, "unknown %s \"%.64s\"", noun, word);
    if (nearest)
        error_append(error, " (did you mean \"%s\"?)", nearest);
    error_append(error, allowed->count > 0 ? "; allowed: " : "; there are none");
    word_list_append(error, allowed);
    return false;
}

bool word_list_pick(const struct word_list *allowed, const cJSON *value, const char *noun,
                    int *index, struct error *error)
{
    if (!cJSON_IsString(value)) {
        error_set(error, EINVAL, "must be a string, not %s; allowed: ", json_type_name(value));
        word_list_append(error, allowed);
        return false;
    }
    for (*index = 0; (size_t)*index < allowed->count; (*index)++)
        if (strcmp(value->valuestring, allowed->words[*index]) == 0)
            return true;
    return fail_unknown(error, noun, value->valuestring, allowed);
}
