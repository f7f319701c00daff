/* Fetches and stores; see gpu/stages/pack.h. */
#include "gpu/stages/pack.h"

#include "gpu/cpu/avx512/lines.h"

void avx512_shuffle_init(struct shuffle *shuffle, const struct bound_stage *stage)
{
    const struct plane_args *plane = &stage->args.plane;
    const int samples = plane->unit.unit_samples;
    const int size = (int)plane->type;
    int next_byte[MAX_CHANNELS] = {0}; /* by view, among all the views' lines */
    *shuffle = (struct shuffle){.view = {0}};
    for (int line = 0; line < LOWER(samples, MAX_CHANNELS); line++) {
        int view = line - (plane->doubled_view && line >= plane->doubled_view);
        shuffle->view[line] = (uint8_t)view;
        shuffle->is_second[line] = plane->doubled_view && line == plane->doubled_view;
        if (!shuffle->is_second[line])
            next_byte[view] = 64 * line;
    }
    for (int packed = 0; packed < 64 * samples; packed++) {
        int apart = next_byte[plane->view_of[packed / size % samples]]++;
        int to = stage->kind == STAGE_store ? packed : apart;
        int from = stage->kind == STAGE_store ? apart : packed;
        shuffle->sources[to / 64][to % 64] = (uint8_t)(from % 64);
        shuffle->takes[to / 64][from / 64] |= (uint64_t)1 << to % 64;
    }
}

AVX512_INLINE __m512i deal(const struct shuffle *shuffle, const __m512i *from, int lines, int to)
{
    if (lines == 1)
        return from[0];
    const __m512i sources = _mm512_loadu_si512(shuffle->sources[to]);
    __m512i made = _mm512_permutexvar_epi8(sources, from[0]);
    UNROLLED
    for (int line = 1; line < lines; line++)
        made = _mm512_mask_permutexvar_epi8(made, shuffle->takes[to][line], sources, from[line]);
    return made;
}

/* One of the views' lines, from group to group along a row. */
struct track {
    ptrdiff_t offset; /* in its view's part of the row */
    int step;         /* 2 in a view that has two lines a group */
};

AVX512_INLINE struct track track_of(const struct work *work, const struct shuffle *shuffle,
                                    int line)
{
    return (struct track){(ptrdiff_t)64 * shuffle->is_second[line],
                          view_step(&work->stage->args.plane, shuffle->view[line])};
}

AVX512_INLINE void unpack_lines(const struct work *work, const struct shuffle *shuffle, int y,
                                const uint8_t *packed, const int lines)
{
    const int bytes = tile_row_bytes(work);
    uint8_t *rows[MAX_CHANNELS];
    struct track tracks[MAX_CHANNELS];
    UNROLLED
    for (int line = 0; line < lines; line++) {
        tracks[line] = track_of(work, shuffle, line);
        rows[line] =
            view_at(&work->stage->out[shuffle->view[line]], work->left * tracks[line].step, y);
    }
    for (int done = 0; done * lines < bytes; done += 64) {
        const uint8_t *group = packed + (ptrdiff_t)done * lines;
        const int left = bytes - done * lines;
        __m512i from[MAX_CHANNELS];
        UNROLLED
        for (int line = 0; line < lines; line++)
            from[line] = _mm512_maskz_loadu_epi8(left >= 64 * lines ? UINT64_MAX
                                                                    : first_lanes(left - 64 * line),
                                                 group + (ptrdiff_t)64 * line);
        UNROLLED
        for (int line = 0; line < lines; line++) {
            const struct track track = tracks[line];
            const uint64_t lanes = left >= 64 * lines
                                       ? UINT64_MAX
                                       : first_lanes(left / lines * track.step - (int)track.offset);
            _mm512_mask_storeu_epi8(rows[line] + (ptrdiff_t)done * track.step + track.offset, lanes,
                                    deal(shuffle, from, lines, line));
        }
    }
}

AVX512 void avx512_unpack(const struct work *work, const struct shuffle *shuffle, int y,
                          const uint8_t *packed)
{
    const int samples = work->stage->args.plane.unit.unit_samples;
    if (samples == 1)
        unpack_lines(work, shuffle, y, packed, 1);
    else if (samples == 2)
        unpack_lines(work, shuffle, y, packed, 2);
    else if (samples == 3)
        unpack_lines(work, shuffle, y, packed, 3);
    else
        unpack_lines(work, shuffle, y, packed, 4);
}

/* The line that starts `byte` bytes into the choice. */
AVX512_INLINE __m512i choose_line(const struct choice *choice, ptrdiff_t byte, bool holds,
                                  enum sample_type type)
{
    const int x = (int)byte / (int)type;
    if (x >= choice->count)
        return _mm512_setzero_si512();
    const int count = LOWER(choice->count - x, 64 / (int)type);
    const uint64_t bits =
        line_bits(choice->mask, (choice->first + x) & -32, count, choice->shift_x) >> (x & 31);
    const __m512i outside = _mm512_loadu_si512(choice->background + byte);
    const uint8_t *inside = choice->results + byte;
    const __m512i shown = type == SAMPLE_U8 ? _mm512_mask_loadu_epi8(outside, bits, inside)
                          : type == SAMPLE_U16
                              ? _mm512_mask_loadu_epi16(outside, (__mmask32)bits, inside)
                              : _mm512_mask_loadu_epi32(outside, (__mmask16)bits, inside);
    if (holds)
        _mm512_storeu_si512(choice->background + byte, shown);
    return shown;
}

AVX512_INLINE void store_lines(const struct work *work, const struct shuffle *shuffle,
                               const int lines, enum sample_type type)
{
    const int bytes = tile_row_bytes(work);
    const bool holds = work->stage->args.plane.holds;
    for (int y = work->top; y < work->bottom; y++) {
        uint8_t *packed = work->frame->output + row_offset(work, y);
        struct choice choices[MAX_CHANNELS];
        struct track tracks[MAX_CHANNELS];
        UNROLLED
        for (int line = 0; line < lines; line++) {
            choices[line] = choice_of(work, shuffle->view[line], y);
            tracks[line] = lines == 4 ? track_of(work, shuffle, line) : (struct track){0, 1};
        }
        for (int done = 0; done * lines < bytes; done += 64) {
            uint8_t *group = packed + (ptrdiff_t)done * lines;
            const int left = bytes - done * lines;
            __m512i from[MAX_CHANNELS];
            UNROLLED
            for (int line = 0; line < lines; line++)
                from[line] = choose_line(&choices[line],
                                         (ptrdiff_t)done * tracks[line].step + tracks[line].offset,
                                         holds, type);
            UNROLLED
            for (int line = 0; line < lines; line++) {
                const __m512i made = deal(shuffle, from, lines, line);
                if (left >= 64 * lines)
                    _mm512_storeu_si512(group + (ptrdiff_t)64 * line, made);
                else
                    _mm512_mask_storeu_epi8(group + (ptrdiff_t)64 * line,
                                            first_lanes(left - 64 * line), made);
            }
        }
        complete_last_unit(work, packed);
    }
}

AVX512 void avx512_store(const struct work *work, const struct shuffle *shuffle)
{
    const int samples = work->stage->args.plane.unit.unit_samples;
    const enum sample_type type = work->stage->args.plane.type;
    if (samples == 1)
        WITH_TYPE(plain, type, store_lines(work, shuffle, 1, plain));
    else if (type == SAMPLE_F32)
        store_lines(work, shuffle, 2, SAMPLE_F32);
    else if (samples == 2)
        store_lines(work, shuffle, 2, SAMPLE_U8);
    else if (samples == 3)
        store_lines(work, shuffle, 3, SAMPLE_U8);
    else
        store_lines(work, shuffle, 4, SAMPLE_U8);
}
