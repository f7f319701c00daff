#include "config/arena.h"

#include <stdlib.h>

struct arena_block {
    struct arena_block *older;
    max_align_t data[];
};

void *arena_take(struct arena *arena, size_t size, struct error *error)
{
    struct arena_block *block = allocate(1, sizeof *block + size, error);
    if (!block)
        return NULL;
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

void arena_finish(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
