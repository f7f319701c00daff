#include <stdlib.h>

#include "core/text.h"
#include "gpu/cpu/programs.h"

static bool start(char *description, size_t size, struct error *error)
{
    (void)error;
    text_copy(description, size, "the host's processor");
    return true;
}

static void *queue_create(unsigned streams, struct error *error)
{
    (void)streams;
    return allocate(1, 1, error);
}

static bool wait(void *queue, unsigned stream, struct bus_bytes *bytes, struct error *error)
{
    (void)queue;
    (void)stream;
    (void)error;
    *bytes = (struct bus_bytes){0};
    return true;
}

static bool is_done(void *queue, unsigned stream)
{
    (void)queue;
    (void)stream;
    return true;
}

const struct engine cpu_engine = {
    .name = "cpu",
    .allocator = &host_allocator,
    .start = start,
    .queue_create = queue_create,
    .queue_destroy = free,
    .point = &cpu_point_program,
    .staged = &cpu_staged_program,
    .tiling = &(struct tiling){.tile_columns = WIDEST_TILE,
                               .scratch_bytes = SIZE_MAX,
                               .is_sequential = true},
    .wait = wait,
    .is_done = is_done,
};
