#include "ipc/listener.h"

#include <endian.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "core/memory.h"
#include "core/text.h"

/* No name in a config starts with a dot. */
static struct sockaddr_un draft_of(const char *path)
{
    struct sockaddr_un draft = {AF_UNIX};
    snprintf(draft.sun_path, sizeof draft.sun_path, "%.*s/.new", (int)(strrchr(path, '/') - path),
             path);
    return draft;
}

static bool find_group(const char *name, gid_t *id, struct error *error)
{
    if (text_is_digits(name) && strtoull(name, NULL, 10) < UINT32_MAX) {
        *id = (gid_t)strtoull(name, NULL, 10);
        return true;
    }
    const size_t size = 1 << 20; /* for the names of its members */
    char *text = allocate(1, size, error);
    if (!text)
        return false;
    struct group entry;
    struct group *found = NULL;
    getgrnam_r(name, &entry, text, size, &found);
    free(text);
    if (found)
        *id = found->gr_gid;
    return found || fail_at(error, "group",
                            "there is no group %s; add it with groupadd, or give a number", name);
}

/* Only a group's members can give it a file, but a file's owner can name any in an access list. */
static bool open_to_group(const char *path, const char *name, struct error *error)
{
    gid_t group = 0;
    if (!find_group(name, &group, error))
        return false;
    const uint16_t both = htole16(ACL_READ | ACL_WRITE);
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } list = {{htole32(POSIX_ACL_XATTR_VERSION)},
              {{htole16(ACL_USER_OBJ), both},
               {htole16(ACL_GROUP_OBJ), both},
               {htole16(ACL_GROUP), both, htole32(group)},
               {htole16(ACL_MASK), both},
               {htole16(ACL_OTHER), 0}}};
    return lchown(path, (uid_t)-1, group) == 0 ||
           lsetxattr(path, "system.posix_acl_access", &list, sizeof list, 0) == 0 ||
           fail_errno(error, "cannot open the socket to the group %s, which the daemon is not in",
                      name);
}

int listener_draft(const char *path, const char *group, struct error *error)
{
    struct sockaddr_un draft = draft_of(path);
    if (strlen(path) >= sizeof draft.sun_path) {
        error_set(error, ENAMETOOLONG, "%s is too long for a socket; use a shorter folder", path);
        return -1;
    }
    unlink(draft.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    /* No one can connect before listen(), so the mode is set in time. */
    if (fd < 0 || bind(fd, (struct sockaddr *)&draft, sizeof draft) < 0 ||
        chmod(draft.sun_path, 0660) < 0 || listen(fd, SOMAXCONN) < 0)
        error_set_errno(error, "cannot listen on %s", path);
    else if (!group || open_to_group(draft.sun_path, group, error))
        return fd;
    if (error->code != EINVAL)
        error->code = EIO;
    close_fd(&fd);
    listener_discard(path);
    return -1;
}

bool listener_publish(const char *path, struct error *error)
{
    struct sockaddr_un draft = draft_of(path);
    return rename(draft.sun_path, path) == 0 || fail_errno(error, "cannot listen on %s", path);
}

void listener_discard(const char *path)
{
    struct sockaddr_un draft = draft_of(path);
    unlink(draft.sun_path);
}
