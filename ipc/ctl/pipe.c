#include "ipc/ctl/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* The most that Linux gives by default. */
#define PIPE_BYTES (1 << 20)

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

bool pipe_widen(int fd)
{
    int size = fcntl(fd, F_GETPIPE_SZ);
    if (size > 0 && size < PIPE_BYTES)
        fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
    return size > 0;
}

void pages_init(struct pages *pages, size_t size)
{
    size_t mapping_size = round_up(size, HUGE_PAGE_BYTES) + HUGE_PAGE_BYTES;
    uint8_t *mapping =
        mmap(NULL, mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *pages = (struct pages){0};
    if (mapping == MAP_FAILED)
        return;
    /* New huge pages come several times as fast as small ones. */
    madvise(mapping, mapping_size, MADV_HUGEPAGE);
    uint8_t *aligned = mapping + (-(uintptr_t)mapping & (HUGE_PAGE_BYTES - 1));
    *pages = (struct pages){aligned, size, mapping, mapping_size};
}

void pages_finish(struct pages *pages)
{
    if (pages->mapping)
        munmap(pages->mapping, pages->mapping_size);
    *pages = (struct pages){0};
}

void pages_renew(struct pages *pages)
{
    if (!pages->is_given)
        return;
    madvise(pages->mapping, pages->mapping_size, MADV_DONTNEED);
    madvise(pages->data, pages->size, MADV_POPULATE_WRITE);
    pages->is_given = false;
}

bool pages_give(struct pages *pages, int pipe_fd)
{
    pages->is_given = true;
    for (size_t done = 0; done < pages->size;) {
        ssize_t given =
            vmsplice(pipe_fd, &(struct iovec){pages->data + done, pages->size - done}, 1, 0);
        /* Some containers forbid that call. */
        if (given < 0 && errno != EPIPE)
            given = write(pipe_fd, pages->data + done, pages->size - done);
        if (given < 0)
            return false;
        done += (size_t)given;
    }
    return true;
}
