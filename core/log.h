/* The daemon's log: one line a message on standard error. Thread-safe. */
#pragma once

#include "core/error.h"

enum log_level {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
    LEVEL_DEBUG
};

/* In the enum's order, ending with NULL. */
extern const char *const log_level_names[];

/* Before there are threads. If standard error is the journal, lines then carry its priorities. */
void log_init(void);

void log_set_level(enum log_level level);
void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2);
