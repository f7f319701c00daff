/* Turning a byte a pixel, which the compiler vectorises well, into a bit a pixel. */
#pragma once

#include <string.h>

#include "core/base.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Each of the 64 flags is 0 or 0xff. */
PORTABLE uint64_t pack_flags(const uint8_t *flags)
{
    uint64_t word = 0;
#ifdef __SSE2__
    for (size_t at = 0; at < 64; at += 16)
        word |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const __m128i *)(flags + at))) << at;
#else
    for (size_t at = 0; at < 64; at += 8) {
        uint64_t eight;
        memcpy(&eight, flags + at, sizeof eight);
        word |= ((eight & 0x8040201008040201) * 0x0101010101010101 >> 56) << at;
    }
#endif
    return word;
}
