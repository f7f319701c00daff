/* The mean of a wide box of bytes, from its column sums; see gpu/stages/sliding.h. Integers allow
 * a running sum, whose cost does not grow with the radius. */
#include "gpu/cpu/avx512/lines.h"

AVX512_INLINE __m512i running_sums(__m512i values, __m512i before)
{
    const __m512i zero = _mm512_setzero_si512();
    values = _mm512_add_epi32(values, _mm512_alignr_epi32(values, zero, 15));
    values = _mm512_add_epi32(values, _mm512_alignr_epi32(values, zero, 14));
    values = _mm512_add_epi32(values, _mm512_alignr_epi32(values, zero, 12));
    values = _mm512_add_epi32(values, _mm512_alignr_epi32(values, zero, 8));
    return _mm512_add_epi32(values, before);
}

/* The area is odd, so there is no tie. A float's guess is off by at most one. */
AVX512_INLINE __m128i rounded_means(__m512i sums, int area)
{
    const __m512i half = _mm512_set1_epi32(area / 2);
    const __m512i one = _mm512_set1_epi32(1);
    __m512i means = _mm512_cvtps_epi32(_mm512_cvtepi32_ps(sums) * (1 / (float)area));
    const __m512i rest = _mm512_sub_epi32(sums, _mm512_mullo_epi32(means, _mm512_set1_epi32(area)));
    means = _mm512_mask_add_epi32(means, _mm512_cmpgt_epi32_mask(rest, half), means, one);
    means = _mm512_mask_sub_epi32(
        means, _mm512_cmplt_epi32_mask(rest, _mm512_set1_epi32(-(area / 2))), means, one);
    return _mm512_cvtepi32_epi8(means);
}

AVX512 void avx512_wide_box(const struct work *work)
{
    const struct window_args window = work->stage->args.window;
    const struct halo_line line = halo_line(work, window.radius_x);
    const int width = work_width(work);
    const int side = 2 * window.radius_x + 1;
    uint16_t *columns = scratch_array(work, 0);
    uint32_t *totals = scratch_array(work, 1); /* of the columns before each */
    for (int y = work->top; y < work->bottom; y++) {
        uint8_t *output = view_at(&work->stage->out[0], work->left, y);
        memcpy(columns + line.begin, view_at(&work->stage->in[0], line.x, y),
               (size_t)line.to_read * sizeof *columns);
        REPEAT_BORDER(columns, line);
        __m512i before = _mm512_setzero_si512();
        for (int x = 0; x <= line.count; x += 16) {
            const __m512i own =
                _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(columns + x)));
            const __m512i sums = running_sums(own, before);
            _mm512_storeu_si512(totals + x, _mm512_sub_epi32(sums, own));
            before = _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums);
        }
        for (int x = 0; x < width; x += 16) {
            const __m512i sums = _mm512_sub_epi32(_mm512_loadu_si512(totals + x + side),
                                                  _mm512_loadu_si512(totals + x));
            _mm_storeu_si128((void *)(output + x), rounded_means(sums, (int)window.area));
        }
    }
}
