#include "capture/inbox.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "core/memory.h"

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER; /* before any inbox's own */
static LIST_HEAD(, inbox) inboxes;
static uint64_t last_serial;

void inbox_init(struct inbox *inbox, int epoll_fd, uint32_t buffers)
{
    *inbox = (struct inbox){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .epoll_fd = epoll_fd,
        .socket = -1,
        .buffers = buffers,
        .status.fault = "has not connected yet",
    };
}

static void disconnect(struct inbox *inbox, const char *fault)
{
    close_fd(&inbox->socket);
    inbox->status.pid = 0;
    inbox->status.fault = fault;
}

void inbox_finish(struct inbox *inbox)
{
    pthread_mutex_lock(&list_lock);
    if (inbox->serial != 0)
        LIST_REMOVE(inbox, link);
    inbox->serial = 0;
    pthread_mutex_unlock(&list_lock);
    close_fd(&inbox->socket);
}

/* Each buffer is lent once until it is committed, so the socket never fills for a good writer. */
static void lend(struct inbox *inbox, uint32_t buffer)
{
    struct inbox_lend message = {buffer};
    if (inbox->socket >= 0 &&
        send(inbox->socket, &message, sizeof message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
        errno == EAGAIN)
        disconnect(inbox, "committed buffers without taking them, and was disconnected");
}

static bool writer_is_gone(const struct inbox *inbox)
{
    struct pollfd hangup = {.fd = inbox->socket};
    int unread = 0;
    return inbox->socket < 0 ||
           (poll(&hangup, 1, 0) > 0 && ioctl(inbox->socket, FIONREAD, &unread) == 0 && unread == 0);
}

static bool connect_locked(struct inbox *inbox, pid_t pid, int memory_fd,
                           struct writer_grant *grant, struct error *error)
{
    if (!writer_is_gone(inbox))
        return fail(error, EBUSY, "process %d is already the writer", inbox->status.pid);
    disconnect(inbox, "has left");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot create a socket");
    inbox->socket = ends[0];
    *grant = (struct writer_grant){
        .memory_fd = fcntl(memory_fd, F_DUPFD_CLOEXEC, 0),
        .socket_fd = ends[1],
        .buffers = inbox->buffers,
    };
    struct epoll_event readable = {.events = EPOLLIN};
    if (grant->memory_fd < 0 || epoll_ctl(inbox->epoll_fd, EPOLL_CTL_ADD, ends[0], &readable) < 0) {
        error_set_errno(error, "cannot connect the writer");
        close_fd(&grant->memory_fd);
        close_fd(&grant->socket_fd);
        close_fd(&inbox->socket);
        return false;
    }
    inbox->status.pid = pid;
    inbox->status.fault = NULL;
    for (uint32_t buffer = 0; buffer < inbox->buffers; buffer++)
        if (!(inbox->taken >> buffer & 1))
            lend(inbox, buffer);
    return true;
}

static uint64_t enlist(struct inbox *inbox)
{
    pthread_mutex_lock(&list_lock);
    if (inbox->serial == 0)
        LIST_INSERT_HEAD(&inboxes, inbox, link);
    uint64_t serial = ++last_serial;
    inbox->serial = serial;
    inbox->label = (struct writer_label){""};
    pthread_mutex_unlock(&list_lock);
    return serial;
}

bool inbox_connect(struct inbox *inbox, pid_t pid, int memory_fd, struct writer_grant *grant,
                   struct error *error)
{
    pthread_mutex_lock(&inbox->lock);
    bool connected = connect_locked(inbox, pid, memory_fd, grant, error);
    pthread_mutex_unlock(&inbox->lock);
    if (connected)
        grant->serial = enlist(inbox);
    return connected;
}

static bool take_locked(struct inbox *inbox, struct inbox_commit *commit)
{
    ssize_t length = recv(inbox->socket, commit, sizeof *commit, MSG_DONTWAIT | MSG_TRUNC);
    /* A writer that leaves with loans unread causes one reset, ahead of its last commits. */
    if (length < 0 && errno == ECONNRESET)
        return take_locked(inbox, commit);
    if (length < 0 && errno == EAGAIN)
        return false;
    if (length <= 0)
        disconnect(inbox, "has left");
    else if (length != sizeof *commit || commit->flags & ~(COMMIT_HAS_MASK | COMMIT_HAS_TIMESTAMP))
        disconnect(inbox, "sent a message that is no commit, and was disconnected");
    else if (commit->buffer >= inbox->buffers || inbox->taken >> commit->buffer & 1)
        disconnect(inbox, "committed a buffer that was not its own, and was disconnected");
    if (inbox->socket < 0)
        return false;
    inbox->taken |= (uint64_t)1 << commit->buffer;
    inbox->status.commits++;
    return true;
}

bool inbox_take(struct inbox *inbox, struct inbox_commit *commit)
{
    pthread_mutex_lock(&inbox->lock);
    bool took = inbox->socket >= 0 && take_locked(inbox, commit);
    pthread_mutex_unlock(&inbox->lock);
    return took;
}

void inbox_give_back(struct inbox *inbox, uint32_t buffer)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->taken &= ~((uint64_t)1 << buffer);
    lend(inbox, buffer);
    pthread_mutex_unlock(&inbox->lock);
}

struct writer_status inbox_status(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    struct writer_status status = inbox->status;
    pthread_mutex_unlock(&inbox->lock);
    return status;
}

void inbox_label(uint64_t serial, struct writer_label label)
{
    pthread_mutex_lock(&list_lock);
    for (struct inbox *inbox = LIST_FIRST(&inboxes); inbox; inbox = LIST_NEXT(inbox, link))
        if (inbox->serial == serial)
            inbox->label = label;
    pthread_mutex_unlock(&list_lock);
}

void inbox_hang_up(struct writer_label label)
{
    pthread_mutex_lock(&list_lock);
    for (struct inbox *inbox = LIST_FIRST(&inboxes); inbox; inbox = LIST_NEXT(inbox, link)) {
        if (strcmp(inbox->label.text, label.text) != 0)
            continue;
        pthread_mutex_lock(&inbox->lock);
        if (inbox->socket >= 0)
            shutdown(inbox->socket, SHUT_RDWR);
        pthread_mutex_unlock(&inbox->lock);
    }
    pthread_mutex_unlock(&list_lock);
}
