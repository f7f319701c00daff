/* Setting what frisket_error() tells this thread. Not installed. */
#pragma once

#include "core/error.h"
#include "ipc/client/frisket.h"

void set_message(const char *format, ...) PRINTF_LIKE(1);

/* These give the result to return. */
#define failure(result, ...) (set_message(__VA_ARGS__), result)
#define interrupted() failure(FRISKET_INTERRUPTED, "interrupted by a signal")

/* For an error that the daemon sent. `path` may be NULL. */
int refusal(int code, const char *path, const char *message);
