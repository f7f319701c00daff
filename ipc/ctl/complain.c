#include <stdarg.h>
#include <stdio.h>

#include "core/text.h"
#include "ipc/ctl/commands.h"

int complain(enum exit_status status, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_repair(message);
    fprintf(stderr, "frisketctl: %s\n", message);
    return (int)status;
}

int complain_of_result(int result)
{
    enum exit_status status = EXIT_FAILED;
    if (result == FRISKET_NO_DAEMON)
        status = EXIT_NO_DAEMON;
    else if (result == FRISKET_NOT_FOUND)
        status = EXIT_NOT_FOUND;
    else if (result == FRISKET_TIMEOUT)
        status = EXIT_NO_FRAME;
    return complain(status, "%s", frisket_error());
}

int complain_of_error(enum exit_status status, const char *subject, const struct error *error)
{
    return complain(status, "%s: %s", subject, error_describe(error).text);
}
