/* What the checks of `frisketctl doctor` share. */
#pragma once

#include <sys/types.h>

#include "config/json.h"

#define SERVICE_USER "frisket"

struct examination {
    const char *socket;
    const char *config;       /* NULL if a limited socket hides it */
    const char *state_folder; /* or NULL */
    const char *root;         /* of /dev, /proc and /sys; empty for the real one */
    uid_t daemon_user;

    cJSON *status;   /* the daemon's; NULL if it did not answer */
    cJSON *document; /* the config in force, or else the file's; or NULL */
    cJSON *findings;
};

/* `cure` is NULL if all is well. */
void doctor_report(struct examination *examination, const char *subject, const char *cure,
                   const char *format, ...) PRINTF_LIKE(4);

/* Whether the user is in the group, by the system's lists. */
bool doctor_is_member(uid_t user, gid_t group);
const char *doctor_group_name(gid_t group);

/* Like access(), for the daemon's user. */
bool doctor_daemon_may(const struct examination *examination, const char *path, int wanted);

/* In this order: the first two fill in what the others look at. */
void doctor_check_socket(struct examination *examination);
void doctor_check_config(struct examination *examination);
void doctor_check_groups(struct examination *examination);
void doctor_check_gpu(struct examination *examination);
void doctor_check_nodes(struct examination *examination);
void doctor_check_states(struct examination *examination);
