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

PORTABLE void store_row(const struct work *work, int y)
{
    uint8_t *packed = (uint8_t *)scratch_array(work, work->stage->args.plane.views);
    const int bytes = tile_row_bytes(work);
    const int chunks = (bytes + 15) / 16;
    pack_row(work, y, packed);
    /* The rest of the last chunk is padding in the output, and must not be another task's pixels.
     */
    EACH (at, 16 * chunks - bytes)
        packed[bytes + at] = 0;
    row_sync();
    EACH (at, chunks)
        chunk_store(work->frame->output + row_offset(work, y) + 16 * at,
                    ((const struct chunk *)packed)[at]);
}
