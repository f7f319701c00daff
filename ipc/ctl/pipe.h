/* Moving frames through pipes quickly. */
#pragma once

#include "core/base.h"

/* Lets a frame cross a pipe in few pieces. Returns whether the file is a pipe. */
bool pipe_widen(int fd);

/* Memory whose pages can be given to a pipe in place of a copy. The pipe's reader may pass them on
 * for as long as it likes, so they are never written again: each use gets new ones. */
struct pages {
    uint8_t *data; /* NULL if there was no memory */
    size_t size;
    uint8_t *mapping;
    size_t mapping_size;
    bool is_given;
};

void pages_init(struct pages *pages, size_t size);

/* Harmless on a zeroed struct. */
void pages_finish(struct pages *pages);

/* Call it before each filling. */
void pages_renew(struct pages *pages);

/* Sends all the bytes, which stay as they are. A failure sets errno. */
bool pages_give(struct pages *pages, int pipe_fd);
