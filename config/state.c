#include "config/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_NAME STATE_FILE_NAME ".new"

static bool check_state(const struct saved_state *state, struct error *error)
{
    const cJSON *version = json_get(state->whole, "version");
    if (cJSON_IsNumber(version) && version->valuedouble != STATE_VERSION)
        return fail(error, EINVAL, "its format is version %g, and this frisketd reads version %d",
                    version->valuedouble, STATE_VERSION);
    return (cJSON_IsNumber(version) && cJSON_IsObject(state->file) &&
            cJSON_IsObject(state->config)) ||
           fail(error, EINVAL, "it lacks \"version\", \"file\" or \"config\"");
}

bool state_read(const char *folder, struct saved_state *state, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" STATE_FILE_NAME, folder);
    *state = (struct saved_state){0};
    if (lstat(path, &(struct stat){0}) < 0 && errno == ENOENT)
        return true;
    cJSON *whole = json_read_file(path, error);
    *state = (struct saved_state){whole, json_get(whole, "file"), json_get(whole, "config")};
    if (whole && check_state(state, error))
        return true;
    cJSON_Delete(whole);
    *state = (struct saved_state){0};
    return false;
}

/* Sets errno. */
static bool write_draft(int folder, const char *text)
{
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW;
    int fd = openat(folder, DRAFT_NAME, flags, 0640);
    if (fd < 0)
        return false;
    bool written = dprintf(fd, "%s\n", text) > 0 && fsync(fd) == 0;
    return close(fd) == 0 && written;
}

static bool replace(const char *folder, const char *text, struct error *error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool saved = fd >= 0 && write_draft(fd, text) &&
                 renameat(fd, DRAFT_NAME, fd, STATE_FILE_NAME) == 0 && fsync(fd) == 0;
    if (!saved) {
        error_set_errno(error, "cannot save the change in %s, so it was not made", folder);
        error->code = EIO;
    }
    if (fd >= 0) {
        unlinkat(fd, DRAFT_NAME, 0);
        close(fd);
    }
    return saved;
}

bool state_write(const char *folder, const cJSON *file, const cJSON *config, struct error *error)
{
    cJSON *whole = cJSON_CreateObject();
    bool is_whole = cJSON_AddNumberToObject(whole, "version", STATE_VERSION) &&
                    cJSON_AddItemReferenceToObject(whole, "file", (cJSON *)file) &&
                    cJSON_AddItemReferenceToObject(whole, "config", (cJSON *)config);
    char *text = is_whole ? cJSON_Print(whole) : NULL;
    cJSON_Delete(whole);
    if (!text)
        return fail(error, ENOMEM, "out of memory");
    bool saved = strlen(text) < JSON_MAX_FILE_BYTES
                     ? replace(folder, text, error)
                     : fail(error, EINVAL, "the saved state would pass its limit of %d bytes",
                            JSON_MAX_FILE_BYTES);
    free(text);
    return saved;
}
