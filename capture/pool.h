/* A source's own frame buffers, from the engine's allocator. The source's thread alone. */
#pragma once

#include "capture/source.h"

struct pool {
    const struct allocator *allocator;
    unsigned count;
    uint64_t lent; /* a bit each */
    unsigned turn;
    struct mapping buffer[MAX_BUFFERS];
};

/* Finish the pool even if this fails. Finishing a zeroed one is harmless. */
bool pool_init(struct pool *pool, const struct allocator *allocator, unsigned count, size_t size,
               struct error *error);
void pool_finish(struct pool *pool);

/* For a source that chooses its own buffers: the next in turn that is not lent. There must be one.
 */
unsigned pool_next(const struct pool *pool);

/* Gives the frame the memory of its `buffer`. */
void pool_lend(struct pool *pool, struct frame *frame);
void pool_take_back(struct pool *pool, const struct frame *frame);
