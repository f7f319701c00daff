#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "core/errand.h"
#include "core/text.h"
#include "gpu/cpu/programs.h"

struct queue {
    struct errand *worker;
    struct cpu_job aside;
    _Atomic bool is_running;

    /* The camera's thread goes on to measure later frames, so that job has its own colours. */
    struct cover cover;
    struct color colors[COVER_MOST_CELLS * COVER_MOST_CELLS];
};

static bool start(char *description, size_t size, UNUSED struct error *error)
{
    text_copy(description, size, "the host's processor");
    return true;
}

static void run_aside(void *own)
{
    struct queue *queue = own;
    int wake_fd = queue->aside.job.wake_fd;
    queue->aside.run(&queue->aside);
    queue->is_running = false;
    eventfd_write(wake_fd, 1);
}

static void *queue_create(UNUSED unsigned streams, struct error *error)
{
    struct queue *queue = allocate(1, sizeof *queue, error);
    if (!queue || (queue->worker = errand_create("worker", run_aside, queue, error)))
        return queue;
    free(queue);
    return NULL;
}

static void queue_destroy(void *own)
{
    errand_destroy(((struct queue *)own)->worker);
    free(own);
}

void cpu_queue_run(void *own_queue, struct cpu_job own)
{
    struct queue *queue = own_queue;
    if (!own.job.runs_aside) {
        own.run(&own);
        return;
    }
    if (own.cover && own.cover->colors) {
        size_t cells = cover_cell_count(own.cover);
        queue->cover = *own.cover;
        queue->cover.colors =
            memcpy(queue->colors, own.cover->colors, cells * sizeof(struct color));
        own.cover = &queue->cover;
    }
    queue->aside = own;
    queue->is_running = true;
    errand_request(queue->worker);
}

static bool wait(void *queue, UNUSED unsigned stream, struct bus_bytes *bytes,
                 UNUSED struct error *error)
{
    if (((struct queue *)queue)->is_running)
        errand_wait(((struct queue *)queue)->worker);
    *bytes = (struct bus_bytes){0};
    return true;
}

static bool is_done(void *queue, UNUSED unsigned stream)
{
    return !((struct queue *)queue)->is_running;
}

const struct engine cpu_engine = {
    .name = "cpu",
    .allocator = &host_allocator,
    .start = start,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .point = &cpu_point_program,
    .staged = &cpu_staged_program,
    .tiling = &(struct tiling){.tile_columns = WIDEST_TILE,
                               .scratch_bytes = SIZE_MAX,
                               .is_sequential = true},
    .wait = wait,
    .is_done = is_done,
};
