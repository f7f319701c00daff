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

unsigned pool_next(const struct pool *pool)
{
    unsigned index = pool->turn;
    while (pool->lent >> index & 1)
        index = (index + 1) % pool->count;
    return index;
}

void pool_lend(struct pool *pool, struct frame *frame)
{
    pool->lent |= (uint64_t)1 << frame->buffer;
    pool->turn = (frame->buffer + 1) % pool->count;
    frame->memory = pool->buffer[frame->buffer];
}

void pool_take_back(struct pool *pool, const struct frame *frame)
{
    pool->lent &= ~((uint64_t)1 << frame->buffer);
}
