#include "core/memory.h"

#include <unistd.h>

size_t round_to_pages(size_t size)
{
    return round_up(size, (size_t)sysconf(_SC_PAGESIZE));
}

void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
