/* The two stages that cross the bus. They go by crew.h, so a host compiler can run them too. */
#pragma once

#include "gpu/cuda/device_cover.h"
#include "gpu/cuda/portable.h"
#include "gpu/stages/pack.h"

PORTABLE void hide_row(const struct work *work, const struct device_cover *cover, int row,
                       uint8_t *packed)
{
    const struct plane_args *plane = &work->stage->args.plane;
    const uint32_t y = (uint32_t)row * plane->unit.unit_height;
    const uint8_t *hidden = cover->hidden + (size_t)y * cover->row_bytes;
    EACH (unit, plane_units(work)) {
        const uint32_t x = (uint32_t)(work->left + unit) * plane->unit.unit_width;
        for (int place = 0; hidden[x / 8] >> x % 8 & 1 && place < plane->unit.unit_samples; place++)
            put(packed, unit * plane->unit.unit_samples + place, plane->type,
                cover_value(cover, x, y, plane->unit.channel[place]), 65535);
    }
    row_sync();
}

/* `start` is the tile's part of the row: in the frame, or a copy with the same alignment. */
PORTABLE void fetch_row(const struct work *work, const struct device_cover *cover, int y,
                        const uint8_t *start, bool is_copy)
{
    const unsigned skew = (uintptr_t)start % sizeof(struct chunk);
    const int bytes = tile_row_bytes(work);
    const int chunks = (bytes + 15) / 16;
    const bool is_plain = work->stage->args.plane.views == 1;
    struct chunk *image = (struct chunk *)view_at(&work->stage->out[0], work->left, y);
    struct chunk *packed =
        is_plain && !cover->hidden ? image : (struct chunk *)scratch_array(work, 0);
    /* Only aligned chunks with some of the row in them are touched, so it stays inside the pages.
     */
    EACH (at, chunks) {
        const uint8_t *address = start - skew + 16 * at;
        struct chunk low = is_copy ? chunk_load(address) : chunk_fetch(address);
        struct chunk high = low;
        if (skew > 0 && 16 * (at + 1) - (int)skew < bytes)
            high = is_copy ? chunk_load(address + 16) : chunk_fetch(address + 16);
        packed[at] = skew > 0 ? chunk_join(low, high, skew) : low;
    }
    row_sync();
    if (cover->hidden)
        hide_row(work, cover, y, (uint8_t *)packed);
    if (!is_plain)
        unpack_row(work, y, (const uint8_t *)packed);
    else if (cover->hidden)
        EACH (at, chunks)
            image[at] = packed[at];
}

/* Ones in the bytes of a word whose samples have their bit set, among the lowest. */
PORTABLE uint32_t spread_bits(uint32_t bits, enum sample_type type)
{
    if (type == SAMPLE_U8)
        return ((bits & 15) * 0x204081 & 0x1010101) * 0xff;
    return type == SAMPLE_U16 ? ((bits & 3) * 0x8001 & 0x10001) * 0xffff : 0 - (bits & 1);
}

PORTABLE void choose_chunks(const struct work *work, int view, int y, uint8_t *chosen)
{
    const struct choice choice = choice_of(work, view, y);
    const enum sample_type type = work->stage->args.plane.type;
    const bool holds = work->stage->args.plane.holds;
    const int word_samples = 4 >> type / 2;
    EACH (at, (choice.count * (int)type + 15) / 16) {
        const int x = choice.first + (int)at * 4 * word_samples;
        const uint32_t bits = mask_bits(choice.mask, x & -32, choice.shift_x) >> (x & 31);
        const struct chunk inside = chunk_load(choice.results + 16 * at);
        struct chunk shown = chunk_load(choice.background + 16 * at);
        UNROLL
        for (int word = 0; word < 4; word++)
            shown.word[word] ^= (shown.word[word] ^ inside.word[word]) &
                                spread_bits(bits >> word * word_samples, type);
        chunk_store(chosen + 16 * at, shown);
        if (holds && bits)
            chunk_store(choice.background + 16 * at, shown);
    }
}

/* Whether the mask touches the run that has this byte of the tile's row. */
PORTABLE bool run_is_masked(const struct work *work, int y, uint32_t byte)
{
    const struct plane_args *plane = &work->stage->args.plane;
    const uint32_t unit_bytes = plane->unit.unit_samples * plane->type;
    const uint32_t first = byte / RUN_BYTES * RUN_BYTES;
    const uint32_t last = LOWER(first + RUN_BYTES, (uint32_t)tile_row_bytes(work)) - 1;
    return any_bit((const uint8_t *)mask_row(work, y),
                   (work->left + first / unit_bytes) * plane->unit.unit_width,
                   (work->left + last / unit_bytes + 1) * plane->unit.unit_width);
}

PORTABLE void store_row(const struct work *work, int y)
{
    const int views = work->stage->args.plane.views;
    uint8_t *packed = (uint8_t *)scratch_array(work, views);
    const int bytes = tile_row_bytes(work);
    const int chunks = (bytes + 15) / 16;
    for (int view = 0; view < views; view++)
        choose_chunks(work, view, y, chosen_row(work, view, packed));
    weave_chosen(work, packed);
    /* The rest of the last chunk is padding in the output, and must show no pixels. */
    EACH (at, 16 * chunks - bytes)
        packed[bytes + at] = 0;
    row_sync();
    uint8_t *output = work->frame->output + row_offset(work, y);
    EACH (at, chunks)
        if (!work->frame->outside_is_there || run_is_masked(work, y, 16 * (uint32_t)at))
            chunk_store(output + 16 * at, ((const struct chunk *)packed)[at]);
}
