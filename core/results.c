#include "core/results.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void results_clear(struct results *results)
{
    results->length = 2;
    memcpy(results->text, "{}", sizeof "{}");
}

void results_add(struct results *results, const char *key, const char *format, ...)
{
    char value[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    if (results->length + strlen(key) + strlen(value) + sizeof ",\"\":" > RESULTS_SIZE)
        return;
    char *brace = results->text + results->length - 1;
    results->length +=
        (size_t)sprintf(brace, "%s\"%s\":%s}", results->length > 2 ? "," : "", key, value) - 1;
}
