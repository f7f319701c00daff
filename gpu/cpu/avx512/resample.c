/* Enlarging bytes; see gpu/stages/resample.h. */
#include "gpu/cpu/avx512/lines.h"

/* Sixteen outputs have all their sources within 32 bytes of the first. */
AVX512 void avx512_resample_x(const struct work *work)
{
    const struct bound_stage *stage = work->stage;
    const struct resample_args args = stage->args.resample;
    const struct view input = stage->in[0];
    const struct view output = stage->out[0];
    const int top = work->top;
    const int bottom = work->bottom;
    for (int x = work->left; x < work->right; x += 16) {
        const int32_t first = *(const int32_t *)view_at(&stage->in[1], x, 0);
        const __mmask16 inside =
            (__mmask16)(first_lanes(args.end - x) & ~first_lanes(args.first - x));
        __m512i places[2];
        __m512 weights[2];
        UNROLLED
        for (int tap = 0; tap < 2; tap++) {
            places[tap] = _mm512_sub_epi32(_mm512_loadu_si512(view_at(&stage->in[1], x, tap)),
                                           _mm512_set1_epi32(first));
            weights[tap] = _mm512_loadu_ps(view_at(&stage->in[2], x, tap));
        }
        for (int y = top; y < bottom; y++) {
            const __m512i near =
                _mm512_castsi256_si512(_mm256_loadu_si256((const void *)view_at(&input, first, y)));
            __m512 terms[2];
            UNROLLED
            for (int tap = 0; tap < 2; tap++)
                terms[tap] = weights[tap] * _mm512_cvtepi32_ps(_mm512_maskz_permutexvar_epi8(
                                                0x1111111111111111, places[tap], near));
            _mm512_storeu_ps(
                view_at(&output, x, y),
                _mm512_mask_add_ps(_mm512_set1_ps(args.black), inside, terms[0], terms[1]));
        }
    }
}

AVX512 void avx512_resample_y(const struct work *work)
{
    const struct bound_stage *stage = work->stage;
    const struct resample_args args = stage->args.resample;
    const int width = work_width(work);
    const __m512i in_order = _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
    for (int y = work->top; y < work->bottom; y++) {
        uint8_t *output = view_at(&stage->out[0], work->left, y);
        if (y < args.first || y >= args.end) {
            memset(output, (int)args.black, (size_t)width);
            continue;
        }
        const float *rows[2];
        float weights[2];
        for (int tap = 0; tap < 2; tap++) {
            rows[tap] =
                (const float *)input_row(work, 0, *(const int32_t *)view_at(&stage->in[1], y, tap));
            weights[tap] = *(const float *)view_at(&stage->in[2], y, tap);
        }
        for (int x = 0; x < width; x += 64) {
            __m512 sums[4];
            UNROLLED
            for (int quarter = 0; quarter < 4; quarter++) {
                const int at = x + 16 * quarter;
                sums[quarter] = weights[0] * _mm512_loadu_ps(rows[0] + at) +
                                weights[1] * _mm512_loadu_ps(rows[1] + at);
            }
            _mm512_mask_storeu_epi8(output + x, first_lanes(width - x),
                                    _mm512_permutexvar_epi32(in_order, bytes_of_floats(sums)));
        }
    }
}
