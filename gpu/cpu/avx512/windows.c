/* Windows of 3x3; see gpu/stages/sliding.h, median.h and color.h. */
#include "gpu/cpu/avx512/lines.h"
#include "gpu/stages/color.h"

/* A line of a row, and the samples to the left and to the right of its own. */
struct neighbours {
    __m512i at[3];
};

/* Past the border a sample repeats, or is mirrored. */
AVX512_INLINE struct neighbours load_neighbours(const uint8_t *row, int x, int width, bool mirrors)
{
    const __m512i own = _mm512_loadu_si512(row + x);
    if (x > 0 && x + 64 < width)
        return (struct neighbours){
            {_mm512_loadu_si512(row + x - 1), own, _mm512_loadu_si512(row + x + 1)}};
    const uint64_t has_left = UINT64_MAX << (x == 0);
    const uint64_t has_right = first_lanes(width - 1 - x);
    const __m512i left = _mm512_mask_loadu_epi8(own, has_left, row + x - 1);
    const __m512i right = _mm512_mask_loadu_epi8(own, has_right, row + x + 1);
    if (!mirrors)
        return (struct neighbours){{left, own, right}};
    return (struct neighbours){{_mm512_mask_blend_epi8(has_left, right, left), own,
                                _mm512_mask_blend_epi8(has_right, left, right)}};
}

/* Runs the statement for each line of the task, with its `window` of three rows. */
#define EACH_WINDOW(work, mirrors, ...)                                                 \
    for (int y = (work)->top, right_ = (work)->right; y < (work)->bottom; y++) {        \
        const struct view input_ = (work)->stage->in[0];                                \
        const uint8_t *rows_[] = {                                                      \
            view_near(&input_, 0, (mirrors) ? mirrored(y - 1, input_.height) : y - 1),  \
            view_at(&input_, 0, y),                                                     \
            view_near(&input_, 0, (mirrors) ? mirrored(y + 1, input_.height) : y + 1)}; \
        uint8_t *outputs[3];                                                            \
        for (int index_ = 0; index_ < ((mirrors) ? 3 : 1); index_++)                    \
            outputs[index_] = view_at(&(work)->stage->out[index_], 0, y);               \
        for (int x = (work)->left; x < right_; x += 64) {                               \
            const uint64_t lanes = first_lanes(right_ - x);                             \
            const struct neighbours window[] = {                                        \
                load_neighbours(rows_[0], x, input_.width, mirrors),                    \
                load_neighbours(rows_[1], x, input_.width, mirrors),                    \
                load_neighbours(rows_[2], x, input_.width, mirrors)};                   \
            __VA_ARGS__;                                                                \
        }                                                                               \
    }

/* The even and the odd bytes of lines, added up in 16 bits. */
struct sums {
    __m512i whole; /* of both, with the odd ones shifted; it may wrap */
    __m512i odd;
};

AVX512_INLINE struct sums add_line(struct sums sums, __m512i line)
{
    return (struct sums){_mm512_add_epi16(sums.whole, line),
                         _mm512_add_epi16(sums.odd, _mm512_srli_epi16(line, 8))};
}

AVX512_INLINE __m512i even_sums(struct sums sums)
{
    return _mm512_sub_epi16(sums.whole, _mm512_slli_epi16(sums.odd, 8));
}

AVX512_INLINE __m512i interleave(__m512i even, __m512i odd)
{
    return _mm512_or_si512(even, _mm512_slli_epi16(odd, 8));
}

AVX512_INLINE __m512i mean_of(const struct neighbours *window)
{
    /* Rounds every sum of nine bytes as dividing by 9 does. */
    const __m512i ninth = _mm512_set1_epi16(3641);
    struct sums sums = {_mm512_setzero_si512(), _mm512_setzero_si512()};
    UNROLLED
    for (int row = 0; row < 3; row++)
        sums = add_line(add_line(add_line(sums, window[row].at[0]), window[row].at[1]),
                        window[row].at[2]);
    return interleave(_mm512_mulhrs_epi16(even_sums(sums), ninth),
                      _mm512_mulhrs_epi16(sums.odd, ninth));
}

AVX512 void avx512_box3(const struct work *work)
{
    EACH_WINDOW(work, false, _mm512_mask_storeu_epi8(outputs[0] + x, lanes, mean_of(window)));
}

AVX512_INLINE __m512i least(const __m512i *three)
{
    return _mm512_min_epu8(_mm512_min_epu8(three[0], three[1]), three[2]);
}

AVX512_INLINE __m512i greatest(const __m512i *three)
{
    return _mm512_max_epu8(_mm512_max_epu8(three[0], three[1]), three[2]);
}

/* What is left of the three without their least and their greatest. */
AVX512_INLINE __m512i middle(const __m512i *three)
{
    return three[0] ^ three[1] ^ three[2] ^ least(three) ^ greatest(three);
}

AVX512_INLINE __m512i median_of(const struct neighbours *window)
{
    __m512i ranks[3][3];
    UNROLLED
    for (int row = 0; row < 3; row++) {
        ranks[0][row] = least(window[row].at);
        ranks[1][row] = middle(window[row].at);
        ranks[2][row] = greatest(window[row].at);
    }
    return middle((__m512i[]){greatest(ranks[0]), middle(ranks[1]), least(ranks[2])});
}

AVX512 void avx512_median3(const struct work *work)
{
    EACH_WINDOW(work, false, _mm512_mask_storeu_epi8(outputs[0] + x, lanes, median_of(window)));
}

/* Ties go to the even value. */
AVX512_INLINE __m512i mean_of_two(__m512i first, __m512i second)
{
    const __m512i rounded_up = _mm512_avg_epu8(first, second);
    return _mm512_sub_epi8(rounded_up, (first ^ second) & rounded_up & _mm512_set1_epi8(1));
}

/* Likewise, but only of the even or the odd bytes, which it gives in both places. */
AVX512_INLINE __m512i mean_of_four(const __m512i *four, int parity)
{
    const __m512i one = _mm512_set1_epi16(1);
    const __m512i wanted = _mm512_set1_epi16((short)(1 << 8 * parity));
    __m512i sum = _mm512_setzero_si512();
    UNROLLED
    for (int index = 0; index < 4; index++)
        sum = _mm512_add_epi16(sum, _mm512_maddubs_epi16(four[index], wanted));
    sum = _mm512_add_epi16(_mm512_add_epi16(sum, one), _mm512_srli_epi16(sum, 2) & one);
    sum = _mm512_srli_epi16(sum, 2);
    return interleave(sum, sum);
}

AVX512_INLINE void demosaic_line(const struct neighbours *window, int own_parity, __m512i *made)
{
    const uint64_t is_own = UINT64_C(0x5555555555555555) << own_parity;
    const __m512i *row = window[1].at;
    const __m512i cross[] = {row[0], row[2], window[0].at[1], window[2].at[1]};
    const __m512i corners[] = {window[0].at[0], window[0].at[2], window[2].at[0], window[2].at[2]};
    made[0] = _mm512_mask_blend_epi8(is_own, mean_of_two(cross[0], cross[1]), row[1]);
    made[1] = _mm512_mask_blend_epi8(is_own, row[1], mean_of_four(cross, own_parity));
    made[2] = _mm512_mask_blend_epi8(is_own, mean_of_two(cross[2], cross[3]),
                                     mean_of_four(corners, own_parity));
}

AVX512 void avx512_demosaic(const struct work *work)
{
    const int red_x = work->stage->args.grid.x;
    const int red_y = work->stage->args.grid.y;
    EACH_WINDOW(work, true, {
        const bool is_red_row = y % 2 == red_y;
        __m512i made[3];
        demosaic_line(window, is_red_row ? red_x : 1 - red_x, made);
        _mm512_mask_storeu_epi8((is_red_row ? outputs[0] : outputs[2]) + x, lanes, made[0]);
        _mm512_mask_storeu_epi8(outputs[1] + x, lanes, made[1]);
        _mm512_mask_storeu_epi8((is_red_row ? outputs[2] : outputs[0]) + x, lanes, made[2]);
    })
}
