#include "core/results.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct results results_in(char *text, size_t capacity)
{
    memcpy(text, "{}", sizeof "{}");
    return (struct results){text, capacity, 2};
}

char *results_begin(struct results *results, const char *key, size_t *room)
{
    char *at = results->text + results->length - 1;
    at = stpcpy(stpcpy(stpcpy(at, results->length > 2 ? ",\"" : "\""), key), "\":");
    *room = results->capacity - (size_t)(at - results->text) - sizeof "}";
    return at;
}

void results_end(struct results *results, char *end)
{
    memcpy(end, "}", sizeof "}");
    results->length = (size_t)(end - results->text) + 1;
}

void results_add(struct results *results, const char *key, const char *format, ...)
{
    size_t room = 0;
    char *value = results_begin(results, key, &room);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, room, format, arguments);
    va_end(arguments);
    results_end(results, value + strlen(value));
}
