/* The host's allocator and shared memory, which libfrisket does without. See memory.h. */
#include <fcntl.h>
#include <sys/mman.h>

#include "core/headroom.h"
#include "core/memory.h"

static bool map_pages(struct mapping *mapping, size_t size, int flags, int fd, struct error *error)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_POPULATE, fd, 0);
    if (pages == MAP_FAILED)
        return fail_errno(error, "cannot map %zu bytes", size);
    *mapping = (struct mapping){.host = pages, .size = size};
    return true;
}

static bool host_attach(struct mapping *mapping, struct error *error)
{
    (void)error;
    mapping->device = mapping->host;
    return true;
}

static void host_detach(struct mapping *mapping)
{
    mapping->device = NULL;
}

static bool host_allocate(struct mapping *mapping, size_t size, struct error *error)
{
    return memory_has_room(size, error) &&
           map_pages(mapping, round_to_pages(size), MAP_PRIVATE | MAP_ANONYMOUS, -1, error) &&
           host_attach(mapping, error);
}

static void host_release(struct mapping *mapping)
{
    if (mapping->host)
        munmap(mapping->host, mapping->size);
    *mapping = (struct mapping){0};
}

const struct allocator host_allocator = {
    .description = "page-aligned host memory",
    .allocate = host_allocate,
    .release = host_release,
    .attach = host_attach,
    .detach = host_detach,
};

static bool reserve_and_seal(struct shared_memory *memory, size_t size, enum shared_access access,
                             struct error *error)
{
    if (!memory_has_room(size, error))
        return false;
    errno = posix_fallocate(memory->fd, 0, (off_t)size);
    if (errno != 0)
        return fail_errno(error, "cannot reserve %zu bytes of shared memory", size);
    if (!map_pages(&memory->mapping, size, MAP_SHARED, memory->fd, error))
        return false;
    /* A read-only descriptor could be reopened for writing through /proc; a seal cannot. */
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    if (access == SHARED_READ_ONLY)
        seals |= F_SEAL_FUTURE_WRITE;
    if (fcntl(memory->fd, F_ADD_SEALS, seals) < 0)
        return fail_errno(error, "cannot seal shared memory (Linux 5.1 or later is needed)");
    return memory->allocator->attach(&memory->mapping, error);
}

bool shared_memory_init(struct shared_memory *memory, const char *name, size_t size,
                        enum shared_access access, const struct allocator *allocator,
                        struct error *error)
{
    *memory = (struct shared_memory){.fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (memory->fd < 0)
        return fail_errno(error, "cannot create shared memory");
    memory->allocator = allocator;
    if (reserve_and_seal(memory, round_to_pages(size), access, error))
        return true;
    shared_memory_finish(memory);
    return false;
}

void shared_memory_retire(struct shared_memory *memory)
{
    memory->allocator->detach(&memory->mapping);
    memory->allocator = &host_allocator;
    close_fd(&memory->fd);
}

void shared_memory_finish(struct shared_memory *memory)
{
    if (!memory->allocator)
        return;
    shared_memory_retire(memory);
    host_release(&memory->mapping);
    memory->allocator = NULL;
}
