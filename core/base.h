/* Macros and arithmetic that every folder uses, in C and in CUDA. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define FRISKET_VERSION "0.1.0"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define UNUSED __attribute__((unused))

/* Room for the name of a camera, pipeline, step or op, with its terminator. */
#define NAME_SIZE 64

/* PORTABLE marks code that both engines compile. It is always inlined, so that its callers'
 * constants remove branches and their loops vectorise. */
#ifdef __CUDACC__
#define PORTABLE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#else
#define PORTABLE static inline __attribute__((always_inline))
#define UNROLL
#endif

/* Compiles a function for AVX-512 and AVX2 as well as the baseline; the loader picks one. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

PORTABLE size_t divide_up(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

PORTABLE size_t round_up(size_t value, size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}
