#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

__attribute__((format(printf, 2, 0))) static void append(struct error *error, const char *format,
                                                         va_list arguments)
{
    size_t used = strlen(error->message);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    text_repair(error->message);
}

void error_set(struct error *error, int code, const char *format, ...)
{
    *error = (struct error){.code = code};
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    *error = (struct error){.code = errno};
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    error_append(error, ": %s", strerror(error->code));
}

void error_append(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

struct error_text error_describe(const struct error *error)
{
    struct error_text whole;
    snprintf(whole.text, sizeof whole.text, "%s%s%s", error->path, error->path[0] ? ": " : "",
             error->message);
    return whole;
}

void error_explain(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    *error = (struct error){.code = cause.code};
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    error_append(error, ": %s", error_describe(&cause).text);
}

void error_within(struct error *error, const char *key)
{
    if (!key)
        return;
    char path[sizeof error->path];
    size_t used = 0;
    path[used++] = '/';
    for (; *key && used + 3 < sizeof path; key++) {
        if (*key == '~' || *key == '/') {
            path[used++] = '~';
            path[used++] = *key == '~' ? '0' : '1';
        } else {
            path[used++] = *key;
        }
    }
    text_copy(path + used, sizeof path - used, error->path);
    text_repair(path);
    text_copy(error->path, sizeof error->path, path);
}

void error_within_index(struct error *error, unsigned long index)
{
    char key[24];
    snprintf(key, sizeof key, "%lu", index);
    error_within(error, key);
}

void *allocate(unsigned long count, unsigned long size, struct error *error)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        error_set(error, ENOMEM, "out of memory: %lu bytes are needed", count * size);
    return memory;
}
