/* frisketctl's commands. Each returns the exit status. */
#pragma once

#include "core/error.h"
#include "core/image.h"
#include "ipc/client/frisket.h"

/* How long a command waits by default: long enough for a restart. */
#define PATIENCE_MS 5000

enum exit_status {
    EXIT_DONE,
    EXIT_FAILED,
    EXIT_USAGE,
    EXIT_NO_DAEMON,
    EXIT_NOT_FOUND,
    EXIT_NO_FRAME
};

struct invocation {
    struct frisket *daemon;
    char **words; /* the arguments that are not options; NULL after the last */
    bool json;
    bool raw;
    bool diff;
    bool is_temporary;
    bool is_mask;
    const char *mask_name;
    const char *format;

    /* These are 0 if not given. */
    long frames;
    long generation;
    long quality;
    double fps;
    double timeout_s;
};

int run_status(const struct invocation *invocation);
int run_cameras(const struct invocation *invocation);
int run_config(const struct invocation *invocation);
int run_set(const struct invocation *invocation);
int run_remove(const struct invocation *invocation);
int run_patch(const struct invocation *invocation);
int run_reload(const struct invocation *invocation);
int run_reset(const struct invocation *invocation);
int run_call(const struct invocation *invocation);
int run_watch(const struct invocation *invocation);
int run_cat(const struct invocation *invocation);
int run_snapshot(const struct invocation *invocation);
int run_feed(const struct invocation *invocation);

/* A command that reads its own options and connects by itself, since it works with no daemon.
 * `socket` is NULL if none was given, and words[0] is the command's name. */
typedef int own_main_function(const char *socket, int count, char **words);
own_main_function doctor_main;
own_main_function web_main;
own_main_function mqtt_main;

/* These print to standard error, and return the status to exit with. */
int complain(enum exit_status status, const char *format, ...) PRINTF_LIKE(2);
int complain_of_result(int result);
int complain_of_error(enum exit_status status, const char *subject, const struct error *error);

/* The layout of a picture, counted from its first plane. Its format is NULL if it is unknown. */
struct image_layout layout_of_picture(const struct frisket_picture *picture);
