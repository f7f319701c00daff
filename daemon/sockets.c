#include "daemon/sockets.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "capture/inbox.h"
#include "core/log.h"
#include "core/text.h"
#include "ipc/listener.h"
#include "ipc/protocol.h"

#define LIMITED_SOCKET_NAME "frisket.sock"

struct path {
    char text[PATH_MAX];
};

/* An empty name is the control socket's. */
static struct path path_of(const char *folder, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", folder, name,
             name[0] ? "/" LIMITED_SOCKET_NAME : CONTROL_SOCKET_NAME);
    return path;
}

/* Takes the descriptor. */
static struct entrance *open_entrance(const struct sockets *sockets, const char *name, int fd,
                                      struct error *error)
{
    struct entrance *entrance = allocate(1, sizeof *entrance, error);
    if (!entrance) {
        close(fd);
        return NULL;
    }
    text_copy(entrance->name, sizeof entrance->name, name);
    struct server_setup setup = {sockets->handlers, entrance,
                                 name[0] ? LIMITED_CLIENTS : CONTROL_CLIENTS,
                                 name[0] ? LIMITED_REQUEST_BYTES : MAX_REQUEST_BYTES};
    entrance->server = server_start(sockets->loop, fd, &setup, error);
    if (entrance->server)
        return entrance;
    free(entrance);
    return NULL;
}

/* The folder stays, since a container may have mounted it. */
static void close_entrance(const struct sockets *sockets, struct entrance *entrance)
{
    if (entrance->name[0] || !sockets->control_is_inherited)
        unlink(path_of(sockets->folder, entrance->name).text);
    server_stop(entrance->server);
    free(entrance);
}

bool sockets_start(struct sockets *sockets, struct error *error)
{
    struct path path = path_of(sockets->folder, "");
    int inherited = sd_listen_fds(true);
    int fd = SD_LISTEN_FDS_START;
    sockets->control_is_inherited = inherited > 0;
    if (inherited > 1 || (inherited == 1 && sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) <= 0))
        return fail(error, EIO, "the socket unit must pass one Unix socket, by ListenStream=");
    if (inherited <= 0)
        fd = listener_draft(path.text, NULL, error);
    if (fd < 0)
        return false;
    sockets->entrances[0] = open_entrance(sockets, "", fd, error);
    sockets->count = sockets->entrances[0] != NULL;
    return sockets->count > 0 && (inherited > 0 || listener_publish(path.text, error));
}

void sockets_stop(struct sockets *sockets)
{
    while (sockets->count > 0)
        close_entrance(sockets, sockets->entrances[--sockets->count]);
    settings_release(sockets->settings);
    sockets->settings = NULL;
}

static int draft_socket(const char *folder, const struct item *item, struct error *error)
{
    char own_folder[PATH_MAX];
    snprintf(own_folder, sizeof own_folder, "%s/%s", folder, item->key);
    /* The socket's own mode decides who gets in, whatever the umask. */
    if (mkdir(own_folder, 0755) == 0 ? chmod(own_folder, 0755) < 0 : errno != EEXIST) {
        error_set_errno(error, "cannot create %s", own_folder);
        return -1;
    }
    return listener_draft(path_of(folder, item->key).text,
                          ((const struct socket_settings *)item->common)->group, error);
}

bool socket_drafts_init(struct socket_drafts *drafts, const char *folder, struct settings *settings,
                        const struct settings *before, struct error *error)
{
    drafts->settings = settings_keep(settings);
    for (size_t index = 0; index < settings->sockets.count; index++)
        drafts->fds[index] = -1;
    for (size_t index = 0; index < settings->sockets.count; index++) {
        const struct item *item = &settings->sockets.at[index];
        if (before && access_successor(item, before))
            continue;
        drafts->fds[index] = draft_socket(folder, item, error);
        if (drafts->fds[index] < 0) {
            error_within(error, item->key);
            return fail_within(error, "sockets");
        }
    }
    return true;
}

void socket_drafts_finish(struct socket_drafts *drafts, const char *folder)
{
    for (size_t index = 0; drafts->settings && index < drafts->settings->sockets.count; index++) {
        if (drafts->fds[index] >= 0)
            listener_discard(path_of(folder, drafts->settings->sockets.at[index].key).text);
        close_fd(&drafts->fds[index]);
    }
    settings_release(drafts->settings);
    drafts->settings = NULL;
}

static struct writer_label label_of(const struct entrance *entrance, enum right right,
                                    const char *camera)
{
    struct writer_label label;
    snprintf(label.text, sizeof label.text, "%s/%d/%s", entrance->name, right, camera);
    return label;
}

void sockets_note_writer(const struct entrance *entrance, enum right right, const char *camera,
                         uint64_t serial)
{
    if (entrance->rights)
        inbox_label(serial, label_of(entrance, right, camera));
}

static void hang_up_on_writers(const struct entrance *entrance,
                               const struct socket_settings *successor)
{
    for (enum right right = RIGHT_FEED; right <= RIGHT_MASKS; right++) {
        struct texts cameras = entrance->rights->names[right];
        for (size_t index = 0; index < cameras.count; index++)
            if (!successor || !access_allows(successor, right, cameras.at[index]))
                inbox_hang_up(label_of(entrance, right, cameras.at[index]));
    }
}

static struct entrance *open_draft(const struct sockets *sockets, const char *name, int *fd)
{
    struct error error;
    struct entrance *entrance = open_entrance(sockets, name, *fd, &error);
    *fd = -1;
    if (!entrance || !listener_publish(path_of(sockets->folder, name).text, &error))
        log_line(LEVEL_ERROR, "socket %s: %s", name, error.message);
    return entrance;
}

void sockets_adopt(struct sockets *sockets, struct socket_drafts *drafts)
{
    if (sockets->count == 0)
        return;
    struct items items = drafts->settings->sockets;
    struct entrance *kept[MAX_SOCKETS] = {0};
    while (sockets->count > 1) {
        struct entrance *entrance = sockets->entrances[--sockets->count];
        const struct item *item = items_find(items, entrance->name);
        bool goes_on = item && drafts->fds[item - items.at] < 0;
        hang_up_on_writers(entrance, goes_on ? item->common : NULL);
        if (goes_on)
            kept[item - items.at] = entrance;
        else
            close_entrance(sockets, entrance);
    }
    for (size_t index = 0; index < items.count; index++) {
        if (drafts->fds[index] >= 0)
            kept[index] = open_draft(sockets, items.at[index].key, &drafts->fds[index]);
        if (!kept[index])
            continue;
        kept[index]->rights = items.at[index].common;
        sockets->entrances[sockets->count++] = kept[index];
    }
    settings_release(sockets->settings);
    sockets->settings = settings_keep(drafts->settings);
}
