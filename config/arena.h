/* Owns everything that validation allocates. It starts zeroed. One thread at a time. */
#pragma once

#include "core/base.h"
#include "core/error.h"

struct arena {
    struct arena_block *newest;
};

/* Zeroed, and good until the arena is finished. */
void *arena_take(struct arena *arena, size_t size, struct error *error);
void arena_finish(struct arena *arena);
