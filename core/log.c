#include "core/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "core/text.h"

const char *const log_level_names[] = {"error", "warning", "info", "debug", NULL};

static _Atomic enum log_level threshold = LEVEL_INFO;

static bool goes_to_journal;

void log_init(void)
{
    /* The variable is inherited by processes whose output goes elsewhere. */
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat own;
    if (!journal || fstat(STDERR_FILENO, &own) < 0)
        return;
    char identity[48];
    snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)own.st_dev, (uintmax_t)own.st_ino);
    goes_to_journal = strcmp(journal, identity) == 0;
}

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
    static const char *const priorities[] = {SD_ERR, SD_WARNING, SD_INFO, SD_DEBUG};
    if (goes_to_journal)
        fprintf(stderr, "%s%s\n", priorities[level], line);
    else
        fprintf(stderr, "%s: %s\n", log_level_names[level], line);
}
