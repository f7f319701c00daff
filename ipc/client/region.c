#include "ipc/client/region.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "ipc/client/failure.h"

struct region *region_map(int fd, int protection)
{
    struct region *region = calloc(1, sizeof *region);
    struct stat status;
    void *data = MAP_FAILED;
    if (region && fstat(fd, &status) == 0)
        data = mmap(NULL, (size_t)status.st_size, protection, MAP_SHARED, fd, 0);
    if (data == MAP_FAILED) {
        set_message("cannot map the daemon's memory: %s", strerror(errno));
        free(region);
        return NULL;
    }
    region->memory = (struct frisket_memory){data, (size_t)status.st_size};
    region->identity = status.st_ino;
    atomic_init(&region->users, 1);
    return region;
}

struct region *region_keep(struct region *region)
{
    atomic_fetch_add(&region->users, 1);
    return region;
}

void region_release(struct region *region)
{
    if (!region || atomic_fetch_sub(&region->users, 1) > 1)
        return;
    region_release(region->companion);
    munmap(region->memory.data, region->memory.size);
    free(region);
}

void frisket_memory_release(struct frisket_memory *memory)
{
    region_release((struct region *)memory);
}
