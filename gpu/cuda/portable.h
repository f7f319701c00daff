/* The few device operations that kernels use, with plain C twins. Kernel bodies are written as
 * phases without barriers, so a host compiler can run them thread by thread under a sanitizer. */
#pragma once

#include <string.h>

#include "core/base.h"

struct __attribute__((aligned(16))) chunk {
    uint32_t word[4];
};

#ifdef __CUDACC__

#include <cuda_pipeline_primitives.h>

/* For memory that does not change during the kernel. */
PORTABLE struct chunk chunk_fetch(const uint8_t *address)
{
    uint4 value = __ldg((const uint4 *)address);
    return chunk{{value.x, value.y, value.z, value.w}};
}

/* Starts the same into shared memory. A load into registers would not do: the compiler makes it
 * share a wait with later loads, and then nothing overlaps. Before Ampere there is no choice. */
PORTABLE void chunk_prefetch(struct chunk *staged, const uint8_t *address)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(
                     (uint32_t)__cvta_generic_to_shared(staged)),
                 "l"(address)
                 : "memory");
#else
    *staged = chunk_fetch(address);
#endif
}

/* Ends a group of this thread's prefetches. */
PORTABLE void prefetch_commit(void)
{
    __pipeline_commit();
}

/* Waits for all but the newest `later` groups. */
PORTABLE void prefetch_wait(unsigned later)
{
    __pipeline_wait_prior(later);
}

PORTABLE uint32_t atomic_add(uint32_t *counter, uint32_t amount)
{
    return atomicAdd(counter, amount);
}

PORTABLE unsigned long long atomic_add_wide(unsigned long long *counter, unsigned long long amount)
{
    return atomicAdd(counter, amount);
}

/* Whoever then sees the sum also sees what this block wrote before. Returns the old value. */
PORTABLE uint32_t counter_advance(uint32_t *counter)
{
    uint32_t old;
    asm volatile("atom.release.gpu.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(counter) : "memory");
    return old;
}

/* Waits for the value; the host's twin cannot, and says whether it is there. Polling does not
 * acquire, since each acquisition empties the cache that other blocks are using. */
PORTABLE bool counter_await(const uint32_t *counter, uint32_t least, bool acquires)
{
    [[maybe_unused]] uint32_t value;
    while (*(const volatile uint32_t *)counter < least)
        __nanosleep(20);
    if (acquires)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
    return true;
}

/* For a wait that only saves time, and so must not be able to deadlock. The counter may wrap. */
PORTABLE void counter_wait_briefly(const uint32_t *counter, uint32_t least)
{
    for (int turn = 0; turn < 400 && (int32_t)(*(const volatile uint32_t *)counter - least) < 0;
         turn++)
        __nanosleep(20);
}

PORTABLE void fence_device(void)
{
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

PORTABLE void fence_system(void)
{
    asm volatile("fence.acq_rel.sys;" ::: "memory");
}

#else

/* Defined by whatever runs the phases, so that it can watch the traffic. */
struct chunk chunk_fetch(const uint8_t *address);

PORTABLE void chunk_prefetch(struct chunk *staged, const uint8_t *address)
{
    *staged = chunk_fetch(address);
}

PORTABLE void prefetch_commit(void)
{
}

PORTABLE void prefetch_wait(UNUSED unsigned later)
{
}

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

PORTABLE uint32_t counter_advance(uint32_t *counter)
{
    return atomic_add(counter, 1);
}

PORTABLE bool counter_await(const uint32_t *counter, uint32_t least, UNUSED bool acquires)
{
    return *counter >= least;
}

PORTABLE void counter_wait_briefly(UNUSED const uint32_t *counter, UNUSED uint32_t least)
{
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

/* Whether a mask's row has any of the pixels [left, right), which are not none. */
PORTABLE bool any_bit(const uint8_t *row, uint32_t left, uint32_t right)
{
    const uint32_t *words = (const uint32_t *)row;
    uint32_t found = words[left / 32] & UINT32_MAX << left % 32;
    uint32_t earlier = 0;
    for (uint32_t word = left / 32 + 1; word <= (right - 1) / 32; word++) {
        earlier |= found;
        found = words[word];
    }
    return (earlier | found << (31 - (right - 1) % 32)) != 0;
}
