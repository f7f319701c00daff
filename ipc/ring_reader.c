#include "ipc/ring_reader.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool open_socket(struct ring_reader *reader, int *far_end, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot create a socket");
    reader->wake_fd = ends[0];
    *far_end = ends[1];
    int least = 1; /* the kernel raises it to a few messages */
    setsockopt(reader->wake_fd, SOL_SOCKET, SO_SNDBUF, &least, sizeof least);
    shutdown(reader->wake_fd, SHUT_RD);
    return true;
}

struct ring_reader *ring_reader_create(int ring_fd, int fds[3], struct error *error)
{
    struct ring_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    reader->wake_fd = -1;
    fds[0] = fcntl(ring_fd, F_DUPFD_CLOEXEC, 0);
    if ((fds[0] >= 0 || fail_errno(error, "cannot share the ring")) &&
        shared_memory_init(&reader->page, "frisket-reader", sizeof(struct reader_page),
                           SHARED_WRITABLE, &host_allocator, error) &&
        open_socket(reader, &fds[2], error)) {
        fds[1] = reader->page.fd;
        reader->page.fd = -1;
        return reader;
    }
    close_fd(&fds[0]);
    ring_reader_destroy(reader);
    return NULL;
}

void ring_reader_destroy(struct ring_reader *reader)
{
    ring_reader_dismiss(reader);
    shared_memory_finish(&reader->page);
    free(reader);
}

/* One thread only, however many the reader has put to sleep there. */
static void end_sleep(const struct ring_reader *reader)
{
    syscall(SYS_futex, &ring_reader_page(reader)->state, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* A futex costs less, but cannot be polled. What can is a socket, since a reader could make a
 * shared eventfd block. If it is full, it is readable. */
void ring_reader_wake(const struct ring_reader *reader)
{
    uint32_t asleep = READER_ASLEEP;
    if (atomic_compare_exchange_strong(&ring_reader_page(reader)->state, &asleep, READER_AWAKE))
        end_sleep(reader);
    else
        send(reader->wake_fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void ring_reader_dismiss(struct ring_reader *reader)
{
    if (reader->wake_fd < 0)
        return;
    close_fd(&reader->wake_fd);
    if (atomic_exchange(&ring_reader_page(reader)->state, READER_DISMISSED) == READER_ASLEEP)
        end_sleep(reader);
}
