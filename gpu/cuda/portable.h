/* The few device operations that kernels use, with plain C twins. Kernel bodies are written as
 * phases without barriers, so a host compiler can run them thread by thread under a sanitizer. */
#pragma once

#include <string.h>

#include "core/base.h"

struct __attribute__((aligned(16))) chunk {
    uint32_t word[4];
};

#ifdef __CUDACC__

/* For memory that does not change during the kernel. */
PORTABLE struct chunk chunk_fetch(const uint8_t *address)
{
    uint4 value = __ldg((const uint4 *)address);
    return chunk{{value.x, value.y, value.z, value.w}};
}

PORTABLE uint32_t atomic_add(uint32_t *counter, uint32_t amount)
{
    return atomicAdd(counter, amount);
}

PORTABLE unsigned long long atomic_add_wide(unsigned long long *counter, unsigned long long amount)
{
    return atomicAdd(counter, amount);
}

PORTABLE void fence_device(void)
{
    __threadfence();
}

PORTABLE void fence_system(void)
{
    __threadfence_system();
}

#else

/* Defined by whatever runs the phases, so that it can watch the traffic. */
struct chunk chunk_fetch(const uint8_t *address);

PORTABLE uint32_t atomic_add(uint32_t *counter, uint32_t amount)
{
    *counter += amount;
    return *counter - amount;
}

PORTABLE unsigned long long atomic_add_wide(unsigned long long *counter, unsigned long long amount)
{
    *counter += amount;
    return *counter - amount;
}

PORTABLE void fence_device(void)
{
}

PORTABLE void fence_system(void)
{
}

#endif

PORTABLE struct chunk chunk_load(const uint8_t *address)
{
    return *(const struct chunk *)address;
}

PORTABLE void chunk_store(uint8_t *address, struct chunk chunk)
{
    *(struct chunk *)address = chunk;
}

/* The 32 bits that start `shift` bits into two words. */
PORTABLE uint32_t funnel(uint32_t low, uint32_t high, unsigned shift)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift);
}

/* The chunk that starts `skew` bytes into two. Constant indices keep the words in registers. */
PORTABLE struct chunk chunk_join(struct chunk low, struct chunk high, unsigned skew)
{
    uint32_t words[8] = {low.word[0],  low.word[1],  low.word[2],  low.word[3],
                         high.word[0], high.word[1], high.word[2], high.word[3]};
    UNROLL
    for (unsigned index = 0; index < 6; index++)
        words[index] = skew & 8 ? words[index + 2] : words[index];
    UNROLL
    for (unsigned index = 0; index < 5; index++)
        words[index] = skew & 4 ? words[index + 1] : words[index];
    UNROLL
    for (unsigned index = 0; index < 4; index++)
        low.word[index] = funnel(words[index], words[index + 1], skew % 4 * 8);
    return low;
}
