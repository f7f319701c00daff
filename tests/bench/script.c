#include "tests/bench/script.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/bench.h"

#define MAX_ARGUMENTS 16

/* Sends the script's descriptor `stream` to `text`. Returns the length, or -1 if it failed. */
static ssize_t capture(const char *const *arguments, int stream, char *text, size_t size)
{
    const char *python = getenv("PYTHON");
    const char *command[MAX_ARGUMENTS + 2] = {python && *python ? python : "python3",
                                              bench_source_path(arguments[0])};
    for (size_t index = 1; index < MAX_ARGUMENTS && arguments[index]; index++)
        command[index + 1] = arguments[index];
    int file = memfd_create("script", MFD_CLOEXEC);
    if (file < 0)
        bench_fail("cannot make a file for the output of %s", arguments[0]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, stream);
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    ssize_t length = status == 0 ? pread(file, text, size, 0) : -1;
    close(file);
    return length;
}

bool script_offers_opencv(const char *name)
{
    static bool has_asked;
    static bool has_opencv;
    char complaint[1];
    if (!has_asked)
        has_opencv = capture((const char *[]){"tests/bench/opencv.py", NULL}, STDERR_FILENO,
                             complaint, sizeof complaint) >= 0;
    has_asked = true;
    if (!has_opencv)
        bench_skip(name, "$PYTHON, or else python3, cannot import cv2");
    return has_opencv;
}

cJSON *script_run(const char *const *arguments)
{
    char text[4096];
    ssize_t length = capture(arguments, STDOUT_FILENO, text, sizeof text);
    if (length < 0)
        bench_fail("%s failed", arguments[0]);
    struct error error;
    cJSON *value = json_parse(text, (size_t)length, &error);
    if (!value)
        bench_fail("%s printed no JSON: %s", arguments[0], error.message);
    return value;
}
