/* The doctor's checks of the daemon: its socket, its config, and what it says of itself. */
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ipc/client/connection.h"
#include "ipc/client/dial.h"
#include "ipc/ctl/call.h"
#include "ipc/ctl/doctor.h"

#define START_CURE "sudo systemctl restart frisket; if that fails, see journalctl -u frisket"

/* The caller deletes the result, which is NULL after a failure. */
static cJSON *ask(struct frisket *daemon, const char *method, const char *key)
{
    struct reply reply;
    int outcome = connection_call(daemon, method, NULL, PATIENCE_MS, &reply);
    cJSON *result = outcome == FRISKET_OK
                        ? cJSON_Duplicate(key ? json_get(reply.result, key) : reply.result, true)
                        : NULL;
    reply_finish(&reply);
    return result;
}

static void report_no_access(struct examination *examination, const char *path, gid_t group)
{
    char cure[256];
    if (doctor_is_member(getuid(), group))
        snprintf(cure, sizeof cure, "log in again, or run newgrp %s", doctor_group_name(group));
    else
        snprintf(cure, sizeof cure, "sudo usermod -aG %s \"$USER\", and log in again",
                 doctor_group_name(group));
    doctor_report(examination, "socket", cure, "%s is for the group %s, which this session lacks",
                  path, doctor_group_name(group));
}

static void converse(struct examination *examination, struct frisket *daemon)
{
    const char *path = connection_path(daemon);
    examination->status = ask(daemon, "status", NULL);
    if (!examination->status) {
        doctor_report(examination, "socket", START_CURE, "no daemon answers on %s", path);
        return;
    }
    const char *version = text_at(examination->status, "version");
    doctor_report(examination, "socket",
                  strcmp(version, FRISKET_VERSION) == 0 ? NULL
                                                        : "this frisketctl is " FRISKET_VERSION
                                                          "; sudo systemctl restart frisket",
                  "frisketd %s answers on %s", version, path);
    examination->document = ask(daemon, "config.get", "config");
}

void doctor_check_socket(struct examination *examination)
{
    const struct passwd *service = getpwnam(SERVICE_USER);
    examination->daemon_user = service ? service->pw_uid : getuid();
    struct frisket *daemon = connection_create(dial_path(examination->socket));
    if (!daemon)
        return;
    const char *path = connection_path(daemon);
    struct stat status;
    if (stat(path, &status) < 0) {
        doctor_report(examination, "socket",
                      errno == EACCES ? "let this user search each folder on the way to it"
                                      : "sudo systemctl enable --now frisket; or name the "
                                        "socket with --socket or $FRISKET_SOCKET",
                      "%s: %s", path, strerror(errno));
    } else if (!S_ISSOCK(status.st_mode)) {
        doctor_report(examination, "socket", "name control.sock or frisket.sock itself",
                      "%s is not a socket", path);
    } else {
        examination->daemon_user = status.st_uid;
        if (access(path, W_OK) < 0)
            report_no_access(examination, path, status.st_gid);
        else
            converse(examination, daemon);
    }
    frisket_close(daemon);
}

/* Runs the frisketd that lies beside this program, and keeps its error or else its last line.
 * Returns its wait status, or -1 if it cannot be run. */
static int run_check(const struct examination *examination, char *line, int size)
{
    char own[PATH_MAX] = "";
    char program[PATH_MAX];
    int ends[2];
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    snprintf(program, sizeof program, "%s/frisketd", dirname(own));
    const char *words[] = {program,
                           "--check",
                           "--config",
                           examination->config,
                           examination->state_folder ? "--state-dir" : NULL,
                           examination->state_folder,
                           NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child = 0;
    bool runs = posix_spawn(&child, program, &actions, NULL, (char **)words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    while (output && fgets(line, size, output) && strncmp(line, "error: ", strlen("error: ")) != 0)
        continue;
    line[strcspn(line, "\n")] = '\0';
    if (output)
        fclose(output);
    int status = 0;
    return runs && waitpid(child, &status, 0) == child ? status : -1;
}

void doctor_check_config(struct examination *examination)
{
    if (!examination->config) {
        doctor_report(examination, "config", NULL,
                      "unchecked, since a limited socket does not show it; --config names one");
        return;
    }
    char line[1536] = "";
    int status = run_check(examination, line, sizeof line);
    if (status < 0)
        doctor_report(examination, "config", "install frisketd beside frisketctl",
                      "%s is unchecked, since frisketd cannot be run", examination->config);
    else if (status == 0)
        doctor_report(examination, "config", NULL, "%s: %s", examination->config, line);
    else if (access(examination->config, F_OK) < 0)
        doctor_report(examination, "config",
                      "write one (frisketctl cameras prints a start), or name it with --config",
                      "%s: %s", examination->config, strerror(errno));
    else
        doctor_report(examination, "config", "correct it, and run sudo systemctl restart frisket",
                      "%s", strchr(line, ' ') ? strchr(line, ' ') + 1 : line);
    if (status == 0 && !doctor_daemon_may(examination, examination->config, R_OK))
        doctor_report(examination, "config",
                      "sudo chmod 644 the file, or give it the group frisket",
                      "the daemon's user cannot read %s", examination->config);
    if (!examination->document)
        examination->document = json_read_file(examination->config, &(struct error){0});
}

void doctor_check_states(struct examination *examination)
{
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_get(examination->status, "cameras")) {
        const char *state = text_at(entry, "state");
        bool is_device = strcmp(text_at(entry, "source"), "device") == 0;
        const char *cure = NULL;
        if (strcmp(state, "failed") == 0)
            cure = "correct its settings; frisketctl cameras lists what each camera offers";
        else if (strcmp(state, "waiting") == 0 && is_device)
            cure = "plug it in, or stop the program that has it; the daemon keeps trying";
        const char *reason = cJSON_GetStringValue(json_get(entry, "reason"));
        doctor_report(examination, "camera", cure, "%s: %s%s%s", entry->string, state,
                      reason ? ": " : "", reason ? reason : "");
    }
    cJSON_ArrayForEach (entry, json_get(examination->status, "pipelines")) {
        if (strcmp(text_at(entry, "state"), "failed") == 0)
            doctor_report(examination, "pipeline", "correct that setting with frisketctl set",
                          "%s: failed: %s", entry->string, text_at(entry, "reason"));
    }
}
