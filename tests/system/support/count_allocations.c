/* For LD_PRELOAD: counts the process's allocations in the file that ALLOCATION_COUNT names. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#pragma GCC visibility push(default)

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's own names for its allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static _Atomic uint64_t before_the_file;
static _Atomic uint64_t *counter = &before_the_file;

__attribute__((constructor)) static void map_counter(void)
{
    const char *path = getenv("ALLOCATION_COUNT");
    if (path)
        counter = mmap(NULL, sizeof *counter, PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
}

void *malloc(size_t size)
{
    ++*counter;
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    ++*counter;
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    ++*counter;
    return __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    ++*counter;
    return __libc_memalign(alignment, size);
}

#pragma GCC visibility pop
