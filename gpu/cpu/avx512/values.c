/* Tables and colour matrices; see gpu/stages/values.h and color.h. */
#include "gpu/cpu/avx512/lines.h"

AVX512_INLINE __m512i look_up(const uint8_t *table, __m512i values)
{
    __m512i low =
        _mm512_permutex2var_epi8(_mm512_loadu_si512(table), values, _mm512_loadu_si512(table + 64));
    __m512i high = _mm512_permutex2var_epi8(_mm512_loadu_si512(table + 128), values,
                                            _mm512_loadu_si512(table + 192));
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(values), low, high);
}

AVX512 void avx512_look_up(const struct byte_tables *tables, const struct byte_row *row,
                           uint32_t first, uint32_t end)
{
    const struct byte_row own = *row;
    const int table_count = tables->count;
    const size_t word_bytes = (size_t)tables->word_bytes;
    for (size_t word = first; word < end; word++) {
        const uint64_t bits = own.mask[word];
        const size_t word_end = LOWER((word + 1) * word_bytes, own.bytes);
        for (size_t at = word * word_bytes, line = 0; at < word_end; at += 64, line++) {
            const uint64_t lanes = first_lanes((int)(word_end - at));
            __m512i values = _mm512_setzero_si512();
            if (own.input && bits)
                values = _mm512_maskz_loadu_epi8(lanes, own.input + at);
            for (int table = 0; table < table_count; table++)
                values = _mm512_mask_mov_epi8(values, tables->applies[table][line],
                                              look_up(tables->entries[table], values));
            if (bits != UINT64_MAX) {
                const uint64_t inside = _mm512_movepi8_mask(_mm512_permutexvar_epi8(
                    _mm512_loadu_si512(tables->pixel_of + 64 * line), _mm512_movm_epi8(bits)));
                values = _mm512_mask_loadu_epi8(values, lanes & ~inside, own.outside + at);
            }
            _mm512_mask_storeu_epi8(own.output + at, lanes, values);
        }
    }
}

AVX512 void avx512_lookup(const struct work *work)
{
    const uint8_t *table = view_at(&work->stage->in[1], 0, 0);
    const int width = work_width(work);
    for (int y = work->top; y < work->bottom; y++) {
        const uint8_t *input = input_row(work, 0, y);
        uint8_t *output = view_at(&work->stage->out[0], work->left, y);
        for (int x = 0; x < width; x += 64)
            _mm512_mask_storeu_epi8(output + x, first_lanes(width - x),
                                    look_up(table, _mm512_loadu_si512(input + x)));
    }
}

/* One byte of every four, from the `quarter`th, as floats. */
AVX512_INLINE __m512 quarter_of(__m512i bytes, int quarter)
{
    return _mm512_cvtepi32_ps(
        _mm512_and_si512(_mm512_srli_epi32(bytes, 8 * quarter), _mm512_set1_epi32(0xff)));
}

/* Subsampled, each pair of quarters has the same values. */
AVX512_INLINE __m512i load_chroma(const uint8_t *row, int x, bool is_subsampled)
{
    return is_subsampled ? _mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)(row + x / 2)))
                         : _mm512_loadu_si512(row + x);
}

AVX512_INLINE void matrix_rows(const struct work *work, const int outputs, const bool is_subsampled)
{
    const struct bound_stage *stage = work->stage;
    const struct matrix_args matrix = stage->args.matrix;
    const int width = work_width(work);
    const __m512i in_order = _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400);
    for (int y = work->top; y < work->bottom; y++) {
        const uint8_t *first = input_row(work, 0, y);
        const uint8_t *second =
            view_at(&stage->in[1], work->left >> is_subsampled, y >> matrix.shift_y);
        const uint8_t *third =
            view_at(&stage->in[2], work->left >> is_subsampled, y >> matrix.shift_y);
        uint8_t *rows[3];
        UNROLLED
        for (int output = 0; output < outputs; output++)
            rows[output] = view_at(&stage->out[output], work->left, y);
        for (int x = 0; x < width; x += 64) {
            const __m512i inputs[] = {_mm512_loadu_si512(first + x),
                                      load_chroma(second, x, is_subsampled),
                                      load_chroma(third, x, is_subsampled)};
            UNROLLED
            for (int output = 0; output < outputs; output++) {
                const float *from = matrix.from[output];
                __m512 sums[4];
                UNROLLED
                for (int quarter = 0; quarter < 4; quarter++) {
                    const int shared = is_subsampled ? quarter & 2 : quarter;
                    sums[quarter] = from[0] * quarter_of(inputs[0], quarter) +
                                    (from[1] * quarter_of(inputs[1], shared) +
                                     from[2] * quarter_of(inputs[2], shared) + matrix.bias[output]);
                }
                _mm512_mask_storeu_epi8(rows[output] + x, first_lanes(width - x),
                                        _mm512_shuffle_epi8(bytes_of_floats(sums), in_order));
            }
        }
    }
}

/* From bytes, a matrix makes all of RGB out of YUV, or luma out of RGB. */
AVX512 void avx512_matrix(const struct work *work)
{
    if (work->stage->args.matrix.shift_x)
        matrix_rows(work, 3, true);
    else
        matrix_rows(work, 1, false);
}
