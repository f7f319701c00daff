/* Statistics of bytes, whose sums are exact in any order; see gpu/stages/reduce.h. */
#include "gpu/stages/reduce.h"

#include "gpu/cpu/avx512/lines.h"

AVX512_INLINE float greatest_byte(__m512i bytes)
{
    bytes = _mm512_max_epu8(bytes, _mm512_slli_epi32(bytes, 16));
    bytes = _mm512_max_epu8(bytes, _mm512_slli_epi32(bytes, 8));
    return (float)(_mm512_reduce_max_epu32(bytes) >> 24);
}

AVX512 void avx512_moments(const struct work *work)
{
    const uint32_t shift_x = work->stage->mask.shift_x;
    const __m512i zero = _mm512_setzero_si512();
    __m512i sums = zero;
    __m512i squares = zero;
    __m512i least = ~zero;
    __m512i greatest = zero;
    uint32_t count = 0;
    for (int y = work->top; y < work->bottom; y++) {
        const uint32_t *mask = mask_row(work, y);
        const uint8_t *row = view_at(&work->stage->in[0], 0, y);
        for (int x = work->left; x < work->right; x += 64) {
            const uint64_t bits = line_bits(mask, x, work->right - x, shift_x);
            if (!bits)
                continue;
            const __m512i values = _mm512_maskz_loadu_epi8(bits, row + x);
            const __m512i low = _mm512_unpacklo_epi8(values, zero);
            const __m512i high = _mm512_unpackhi_epi8(values, zero);
            sums = _mm512_add_epi64(sums, _mm512_sad_epu8(values, zero));
            squares = _mm512_add_epi32(squares, _mm512_add_epi32(_mm512_madd_epi16(low, low),
                                                                 _mm512_madd_epi16(high, high)));
            least = _mm512_mask_min_epu8(least, bits, least, values);
            greatest = _mm512_max_epu8(greatest, values);
            count += (uint32_t)__builtin_popcountll(bits);
        }
    }
    *moments_of_tile(work) =
        (struct moments){(double)_mm512_reduce_add_epi64(sums), _mm512_reduce_add_epi32(squares),
                         UINT8_MAX - greatest_byte(~least), greatest_byte(greatest), count};
}

/* Neighbours are often equal, so they are counted in tables of their own: an increment must
 * otherwise wait for the last. */
AVX512 void avx512_histogram(const struct work *work)
{
    uint32_t counts[4][256 + 16] = {{0}};
    for (int y = work->top; y < work->bottom; y++) {
        const uint32_t *mask = mask_row(work, y);
        const uint8_t *row = view_at(&work->stage->in[0], 0, y);
        for (int x = work->left; x < work->right; x += 64) {
            uint64_t bits = line_bits(mask, x, work->right - x, work->stage->mask.shift_x);
            for (int at = 0; bits == UINT64_MAX && at < 64; at += 4) {
                uint32_t four;
                memcpy(&four, row + x + at, sizeof four);
                UNROLLED
                for (int table = 0; table < 4; table++)
                    counts[table][four >> 8 * table & 0xff]++;
            }
            for (bits = bits == UINT64_MAX ? 0 : bits; bits; bits &= bits - 1)
                counts[__builtin_ctzll(bits) % 4][row[x + __builtin_ctzll(bits)]]++;
        }
    }
    uint32_t *totals = (uint32_t *)view_at(&work->stage->out[0], 0, 0);
    const int bins = work->stage->args.count;
    for (int value = 0; value < 256; value++)
        totals[value * bins >> 8] +=
            counts[0][value] + counts[1][value] + counts[2][value] + counts[3][value];
}
