/* A source's own frame buffers, from the engine's allocator. */
#pragma once

#include "capture/source.h"

struct pool {
    const struct allocator *allocator;
    unsigned count;
    struct mapping buffer[MAX_BUFFERS];
};

/* Finish the pool even if this fails. Finishing a zeroed one is harmless. */
bool pool_init(struct pool *pool, const struct allocator *allocator, unsigned count, size_t size,
               struct error *error);
void pool_finish(struct pool *pool);
