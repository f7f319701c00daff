#include "ipc/web/token.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ipc/ctl/bridge.h"

#define LEAST_LENGTH 16

char *token_default_path(struct error *error)
{
    const char *state = getenv("XDG_STATE_HOME");
    bool has_state = state && state[0] == '/';
    const char *folder = has_state ? state : getenv("HOME");
    char *path = NULL;
    if (!folder ||
        asprintf(&path, "%s%s/frisket/web-token", folder, has_state ? "" : "/.local/state") < 0) {
        error_set(error, EINVAL, "HOME is not set, so name a file with --token-file");
        return NULL;
    }
    /* A failure shows when the file is made. */
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

static bool create_if_missing(const char *path, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST || fail_errno(error, "cannot create %s", path);
    uint64_t random[2];
    bool is_written = getentropy(random, sizeof random) == 0 &&
                      dprintf(fd, "%016" PRIx64 "%016" PRIx64 "\n", random[0], random[1]) > 0 &&
                      fsync(fd) == 0;
    if (!is_written) {
        error_set_errno(error, "cannot write %s", path);
        unlink(path);
    }
    close(fd);
    return is_written;
}

char *token_load(const char *path, struct error *error)
{
    char *token = create_if_missing(path, error) ? secret_read(path, error) : NULL;
    if (!token)
        return NULL;
    size_t length = 0;
    while (isalnum((unsigned char)token[length]) ||
           (token[length] && strchr("-._~+/=", token[length])))
        length++;
    if (length >= LEAST_LENGTH && token[length] == '\0')
        return token;
    error_set(error, EINVAL,
              "%s: a token is at least %d letters, digits or -._~+/=, with no spaces; remove "
              "the file to have one made",
              path, LEAST_LENGTH);
    free(token);
    return NULL;
}

bool token_matches(const char *token, const char *offered)
{
    if (!token || !offered || strlen(token) != strlen(offered))
        return false;
    volatile unsigned char difference = 0;
    for (size_t at = 0; token[at]; at++)
        difference |= token[at] ^ offered[at];
    return difference == 0;
}
