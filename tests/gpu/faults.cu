/* Linked into frisketd around queue_begin(), this puts a bad kernel ahead of the 40th job.
 * FAULT=address writes where nothing is mapped. FAULT=hang spins, and ends by itself. */
#include <stdlib.h>
#include <string.h>

#define FAULTY_JOB 40
#define HANG_NS 4000000000ull

static __global__ void write_to(int *nowhere)
{
    *nowhere = 1;
}

static __device__ unsigned long long now_ns(void)
{
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

static __global__ void spin(void)
{
    for (unsigned long long start = now_ns(); now_ns() - start < HANG_NS;)
        __nanosleep(1000);
}

/* A struct lane, whose header is C alone, starts with its stream. */
extern "C" cudaStream_t *__real_queue_begin(void *queue, unsigned stream, bool is_slow);

extern "C" cudaStream_t *__wrap_queue_begin(void *queue, unsigned stream, bool is_slow)
{
    static int jobs;
    cudaStream_t *lane = __real_queue_begin(queue, stream, is_slow);
    const char *fault = getenv("FAULT");
    if (++jobs != FAULTY_JOB || !fault)
        return lane;
    if (strcmp(fault, "hang") == 0)
        spin<<<1, 1, 0, *lane>>>();
    else
        write_to<<<1, 1, 0, *lane>>>((int *)8);
    return lane;
}
