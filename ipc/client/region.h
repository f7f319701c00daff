/* The daemon's memory, mapped until its last user lets go. Thread-safe. Not installed. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "ipc/client/frisket.h"

struct region {
    struct frisket_memory memory;
    ino_t identity; /* the same for every mapping of this memory */
    atomic_uint users;
    struct region *companion; /* released with it; may be NULL */
};

/* Maps the whole of a descriptor, which it borrows; or returns NULL with the message set. */
struct region *region_map(int fd, int protection);

/* Returns its argument. */
struct region *region_keep(struct region *region);

/* Takes NULL. */
void region_release(struct region *region);
