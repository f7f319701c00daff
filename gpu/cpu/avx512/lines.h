/* What the files of this folder share. A line is a vector of 64 bytes. */
#pragma once

#include <immintrin.h>

#include "gpu/cpu/avx512/avx512.h"

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi2,popcnt")))
#define AVX512_INLINE AVX512 static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")

/* The first lanes of a line; any count will do. */
AVX512_INLINE uint64_t first_lanes(int count)
{
    return _bzhi_u64(UINT64_MAX, (unsigned)LOWER(HIGHER(count, 0), 64));
}

/* A bit for each of `count` samples from `x`, up to 64 of them. `x` is a multiple of 32. */
AVX512_INLINE uint64_t line_bits(const uint32_t *row, int x, int count, uint32_t shift_x)
{
    uint64_t halves[2] = {0};
    UNROLLED
    for (int half = 0; half < 2; half++) {
        uint64_t pair;
        if (half == 1 && count <= 32)
            break;
        if (shift_x) {
            memcpy(&pair, row + x / 16 + (ptrdiff_t)2 * half, sizeof pair);
            halves[half] = _pext_u64(pair, 0x5555555555555555);
        } else {
            halves[half] = row[x / 32 + half];
        }
    }
    return halves[0] | halves[1] << 32;
}

/* Rounds and saturates as put() does, for values that fit an integer. Each 16 bytes of the result
 * have four from each quarter in turn. */
AVX512_INLINE __m512i bytes_of_floats(const __m512 *quarters)
{
    return _mm512_packus_epi16(
        _mm512_packs_epi32(_mm512_cvtps_epi32(quarters[0]), _mm512_cvtps_epi32(quarters[1])),
        _mm512_packs_epi32(_mm512_cvtps_epi32(quarters[2]), _mm512_cvtps_epi32(quarters[3])));
}

void avx512_shuffle_init(struct shuffle *shuffle, const struct bound_stage *stage);
void avx512_unpack(const struct work *work, const struct shuffle *shuffle, int y,
                   const uint8_t *packed);
void avx512_store(const struct work *work, const struct shuffle *shuffle);
void avx512_look_up(const struct byte_tables *tables, const struct byte_row *row, uint32_t first,
                    uint32_t end);

/* These take bytes, and give bytes unless they say otherwise. */
stage_function avx512_lookup;
stage_function avx512_matrix;
stage_function avx512_demosaic;
stage_function avx512_box3;
stage_function avx512_wide_box; /* from sums of 16 bits */
stage_function avx512_median3;
stage_function avx512_moments;
stage_function avx512_histogram;
stage_function avx512_resample_x; /* two taps, to floats */
stage_function avx512_resample_y; /* two taps, from floats that were bytes */
