/* Memory that an engine can reach. Allocators are thread-safe, and too slow for the frame path. */
#pragma once

#include "core/base.h"
#include "core/error.h"

/* One block as the host and as the engine address it. `host` is page-aligned. */
struct mapping {
    uint8_t *host;
    uint8_t *device;
    size_t size;
};

struct allocator {
    const char *description; /* of what allocate() gives, for `status` */

    /* Rounds the size up to whole pages. release() takes a zeroed mapping too. */
    bool (*allocate)(struct mapping *mapping, size_t size, struct error *error);
    void (*release)(struct mapping *mapping);

    /* Lets the engine reach memory that the caller mapped, and sets `device`.
     * detach() must come before the unmapping; it ignores a mapping that was never attached. */
    bool (*attach)(struct mapping *mapping, struct error *error);
    void (*detach)(struct mapping *mapping);
};

/* Plain pages, for the CPU engine. */
extern const struct allocator host_allocator;

size_t round_to_pages(size_t size);

/* A memfd for another process, reserved in full so that touching it can never raise SIGBUS, and
 * sealed so that the other process cannot resize it. */
struct shared_memory {
    struct mapping mapping;
    const struct allocator *allocator;
    int fd;
};

/* For the other process. */
enum shared_access {
    SHARED_READ_ONLY,
    SHARED_WRITABLE
};

/* On failure nothing is left to finish, though finishing is harmless, as it is when zeroed. */
bool shared_memory_init(struct shared_memory *memory, const char *name, size_t size,
                        enum shared_access access, const struct allocator *allocator,
                        struct error *error);
void shared_memory_finish(struct shared_memory *memory);

/* Gives up the descriptor and the engine's hold on it, and keeps the host's mapping. */
void shared_memory_retire(struct shared_memory *memory);

/* Closes *fd unless it is -1, and sets it to that. */
void close_fd(int *fd);
