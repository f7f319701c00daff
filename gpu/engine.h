/* An engine runs plans. The CUDA and the CPU engine give the same bytes.
 *
 * Any thread may create and destroy queues and programs, off the frame path. One thread at a time
 * uses a queue and the programs submitted to it, and nothing that it calls allocates. */
#pragma once

#include "core/memory.h"
#include "core/outline.h"
#include "gpu/graph/schedule.h"
#include "gpu/plan.h"

#define MAX_STREAMS 16
#define MAX_GPUS 64

/* One frame through one program. Addresses are the `device` ones of their mappings, and the
 * memory stays untouched until wait() returns. */
struct job {
    const uint8_t *input;
    const uint8_t *mask;           /* the output's: a bitmask, in whole chroma groups */
    const struct outline *outline; /* the mask's */
    uint64_t mask_version; /* equal versions are equal masks, and are fetched once; 0 is unique */
    uint8_t *output;

    /* Each slot always has the same `output`, which nothing else writes: the program remembers
     * what is stale in it, and rewrites only that and what the mask covers. */
    uint32_t slot;

    struct bitmask host_mask; /* for a graph: `mask`, as the host sees it */

    bool is_slow;    /* other jobs go before it on a GPU */
    bool runs_aside; /* submit() must not do the work itself */
    int wake_fd;     /* for such a job: an eventfd; see `has_ended` */
};

struct bus_bytes {
    uint64_t read;
    uint64_t written;
};

struct program_options {
    uint32_t slots;
    bool without_prefetch;             /* for the benchmark */
    bool without_avx512;               /* for tests */
    struct workspace *workspace;       /* for `staged`: its tasks, which are ready at submit() */
    const struct patchwork *patchwork; /* for `patched` */
};

/* A plan, with its state; the plan must outlive it. Its jobs take effect in the order of their
 * submission. After a failure to submit or to wait, the engine is beyond use. */
struct program_class {
    void *(*create)(const struct plan *plan, struct program_options options, struct error *error);
    void (*destroy)(void *program);
    bool (*submit)(void *queue, unsigned stream, void *program, const struct job *job,
                   struct error *error);
};

struct engine {
    const char *name;
    const struct allocator *allocator;

    /* Once, before all else. Names the hardware in `description`. */
    bool (*start)(char *description, size_t size, struct error *error);

    /* Optional: the GPU on which this thread's next queues and programs are created. */
    bool (*select)(int gpu, struct error *error);

    /* A ring of streams. Each carries one job at a time. */
    void *(*queue_create)(unsigned streams, struct error *error);
    void (*queue_destroy)(void *queue);

    const struct program_class *point;
    const struct program_class *staged;
    const struct program_class *patched; /* optional: for the graphs that patchwork.h takes */
    const struct tiling *tiling;

    bool (*wait)(void *queue, unsigned stream, struct bus_bytes *bytes, struct error *error);

    /* Whether wait() would return at once. It is quick, but never finds a failure. */
    bool (*is_done)(void *queue, unsigned stream);

    /* The same, but it does; and it may first spin for up to `spin_us`. An engine without this
     * takes one job aside at a time for each queue, and writes to its `wake_fd` at the end. */
    bool (*has_ended)(void *queue, unsigned stream, int64_t spin_us);

    /* Optional, after some other call has failed: fails if the engine is beyond use. Any thread. */
    bool (*check)(struct error *error);
};

extern const struct engine cpu_engine;
extern const struct engine cuda_engine; /* only in builds with CUDA */

struct engine_choice {
    const struct engine *engine;
    char device[320];
    char reason[768];
};

/* Starts the engine called `name`, or for "auto" the best that starts. */
bool engine_choose(const char *name, struct engine_choice *choice, struct error *error);
