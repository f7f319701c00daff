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

/* The values of an option that may be repeated. */
struct repeated {
    const char *at[16];
    size_t count;
};

/* The command line, as table.c describes it. What is not given is NULL, false, or its preset. */
struct invocation {
    const char *socket;
    struct frisket *daemon; /* NULL for a command that connects by itself */
    char **words;           /* the arguments that are not options; NULL after the last */
    bool json;
    bool raw;
    bool diff;
    bool is_temporary;
    bool is_mask;
    const char *mask_name;
    const char *format;

    long frames;
    long generation;
    long quality;
    double fps;
    double timeout_s;
    const char *certificate_path;
    const char *key_path;

    struct doctor_options {
        const char *config;
        const char *state_folder;
        const char *root;
    } doctor;

    struct web_options {
        const char *listen;
        struct repeated hosts;
        const char *token_path;
        const char *metrics_token_path;
        bool has_no_token;
        bool is_read_only;
    } web;

    struct mqtt_options {
        const char *broker;
        const char *topic;
        double rate;
        double status_period_s;
        const char *user;
        const char *password_path;
        bool tls;
        const char *authority_path;
    } mqtt;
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
int run_doctor(const struct invocation *invocation);
int run_web(const struct invocation *invocation);
int run_mqtt(const struct invocation *invocation);

/* These print to standard error, and return the status to exit with. */
int complain(enum exit_status status, const char *format, ...) PRINTF_LIKE(2);
int complain_of_result(int result);
int complain_of_error(enum exit_status status, const char *subject, const struct error *error);

/* The layout of a picture, counted from its first plane. Its format is NULL if it is unknown. */
struct image_layout layout_of_picture(const struct frisket_picture *picture);
