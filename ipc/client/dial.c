#include "ipc/client/dial.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/memory.h"
#include "core/text.h"
#include "ipc/client/failure.h"
#include "ipc/protocol.h"

const char *dial_path(const char *named)
{
    const char *path = named ? named : getenv("FRISKET_SOCKET");
    return path && path[0] ? path : DEFAULT_RUNTIME_DIR "/" CONTROL_SOCKET_NAME;
}

/* The group of the socket; or if its folder may not be entered, of that. */
static void name_group(const char *socket_path, char *name, size_t size)
{
    char path[sizeof(struct sockaddr_un)];
    text_copy(path, sizeof path, socket_path);
    struct stat status = {0};
    for (char *slash; stat(path, &status) < 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
    struct group group;
    struct group *found = NULL;
    char members[16384];
    getgrgid_r(status.st_gid, &group, members, sizeof members, &found);
    if (found)
        text_copy(name, size, found->gr_name);
    else
        snprintf(name, size, "%u", status.st_gid);
}

static int explain_refusal(const char *path, int cause)
{
    if (cause == EACCES) {
        char group[NAME_SIZE];
        name_group(path, group, sizeof group);
        return failure(FRISKET_NO_DAEMON,
                       "no permission to use %s; join the socket's group, %s, and log in again",
                       path, group);
    }
    return failure(FRISKET_NO_DAEMON, "cannot connect to %s: %s; %s", path, strerror(cause),
                   cause == EAGAIN
                       ? "the daemon is taking no connections, so try again or restart it"
                       : "start frisketd, or name its socket in FRISKET_SOCKET");
}

int dial(const char *path, int *fd)
{
    *fd = -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return failure(FRISKET_NO_DAEMON, "%s is too long for a socket; use a shorter path to it",
                       path);
    text_copy(address.sun_path, sizeof address.sun_path, path);
    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*fd < 0)
        return failure(FRISKET_SYSTEM, "cannot create a socket: %s", strerror(errno));
    if (connect(*fd, (struct sockaddr *)&address, sizeof address) == 0)
        return FRISKET_OK;
    int result = explain_refusal(path, errno);
    close_fd(fd);
    return result;
}
