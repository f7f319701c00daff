#include "core/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/text.h"

const char *const log_level_names[] = {"error", "warning", "info", "debug", NULL};

static _Atomic enum log_level threshold = LEVEL_INFO;

void log_set_level(enum log_level level)
{
    threshold = level;
}

void log_line(enum log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    char line[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_repair(line);
    fprintf(stderr, "%s: %s\n", log_level_names[level], line);
}
