#include "capture/mask/scale.h"

#include "core/pack.h"

/* The first of `side` pixels whose centre is at or past edge `edge` of `source_side` pixels. */
static uint32_t scale_edge(uint32_t edge, uint32_t source_side, uint32_t side)
{
    return (2 * edge * side + source_side - 1) / (2 * source_side);
}

void mask_scale(struct bitmask *mask, const struct bitmask *source)
{
    if (mask->width == source->width && mask->height == source->height) {
        bitmask_copy(mask, source);
        bitmask_trim(mask);
        return;
    }
    size_t row_bytes = mask->stride * sizeof(uint64_t);
    uint32_t last_source_y = UINT32_MAX;
    for (uint32_t y = 0; y < mask->height; y++) {
        uint32_t source_y = (2 * y + 1) * source->height / (2 * mask->height);
        uint64_t *row = bitmask_row(mask, y);
        if (source_y == last_source_y) {
            memcpy(row, row - mask->stride, row_bytes);
            continue;
        }
        last_source_y = source_y;
        memset(row, 0, row_bytes);
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(bitmask_row(source, source_y), source->width, &left, &right))
            bits_set(row, scale_edge(left, source->width, mask->width),
                     scale_edge(right, source->width, mask->width));
    }
}

PORTABLE uint64_t pack_word(const uint8_t *bytes, size_t count, uint8_t least)
{
    uint8_t flags[64] = {0};
    for (size_t index = 0; index < count; index++)
        flags[index] = bytes[index] >= least ? 0xff : 0;
    return pack_flags(flags);
}

VECTORISED void mask_pack_row(struct bitmask *mask, uint32_t y, const uint8_t *bytes, uint8_t least)
{
    uint64_t *row = bitmask_row(mask, y);
    size_t whole = mask->width / 64;
    for (size_t word = 0; word < whole; word++)
        row[word] = pack_word(bytes + word * 64, 64, least);
    for (size_t word = whole; word < mask->stride; word++)
        row[word] = word == whole ? pack_word(bytes + word * 64, mask->width % 64, least) : 0;
}
