#include "capture/pool.h"

bool pool_init(struct pool *pool, const struct allocator *allocator, unsigned count, size_t size,
               struct error *error)
{
    pool->allocator = allocator;
    for (pool->count = 0; pool->count < count; pool->count++)
        if (!allocator->allocate(&pool->buffer[pool->count], size, error))
            return false;
    return true;
}

void pool_finish(struct pool *pool)
{
    while (pool->count > 0)
        pool->allocator->release(&pool->buffer[--pool->count]);
}
