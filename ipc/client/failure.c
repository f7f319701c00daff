#include "ipc/client/failure.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/text.h"
#include "ipc/protocol.h"

static _Thread_local struct {
    int code;
    char path[256];
    char message[1024];
} last;

const char *frisket_error(void)
{
    return last.message;
}

int frisket_error_code(void)
{
    return last.code;
}

const char *frisket_error_path(void)
{
    return last.path;
}

void set_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last.message, sizeof last.message, format, arguments);
    va_end(arguments);
    last.code = 0;
    last.path[0] = '\0';
}

int refusal(int code, const char *path, const char *message)
{
    set_message("%s%s%s", path ? path : "", path ? ": " : "", message);
    last.code = code;
    text_copy(last.path, sizeof last.path, path ? path : "");
    return code == RPC_NOT_FOUND ? FRISKET_NOT_FOUND : FRISKET_REFUSED;
}
