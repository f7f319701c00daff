#include "config/words.h"

#include <string.h>

#include "core/text.h"

/* The rest of a message is for what callers add. */
#define LONGEST_LISTING 480

void word_list_add(struct word_list *list, const char *word)
{
    if (list->count < COUNT_OF(list->words))
        list->words[list->count++] = word;
}

void words_append(struct error *error, struct texts words)
{
    for (size_t index = 0; index < words.count; index++) {
        if (strlen(error->message) + strlen(words.at[index]) > LONGEST_LISTING) {
            error_append(error, " and %zu more", words.count - index);
            return;
        }
        error_append(error, "%s%s", index > 0 ? ", " : "", words.at[index]);
    }
}

bool fail_unknown(struct error *error, const char *noun, const char *word, struct texts allowed)
{
    const char *nearest = NULL;
    /* A slip changes at most a third of a word. */
    size_t least = MAX(strlen(word), 3) / 3 + 1;
    for (size_t index = 0; index < allowed.count; index++) {
        size_t distance = text_distance(word, allowed.at[index]);
        if (distance < least) {
            least = distance;
            nearest = allowed.at[index];
        }
    }
    error_set(error, EINVAL, "unknown %s \"%.64s\"", noun, word);
    if (nearest)
        error_append(error, " (did you mean \"%s\"?)", nearest);
    error_append(error, allowed.count > 0 ? "; allowed: " : "; there are none");
    words_append(error, allowed);
    return false;
}

bool words_pick(struct texts allowed, const cJSON *value, const char *noun, int *index,
                struct error *error)
{
    if (!cJSON_IsString(value)) {
        error_set(error, EINVAL, "must be a string, not %s; allowed: ", json_type_name(value));
        words_append(error, allowed);
        return false;
    }
    for (*index = 0; (size_t)*index < allowed.count; (*index)++)
        if (strcmp(value->valuestring, allowed.at[*index]) == 0)
            return true;
    return fail_unknown(error, noun, value->valuestring, allowed);
}
