#include "gpu/graph/levels.h"

#include <string.h>

/* A pixel is set when any that it covers is. */
static void map_row(uint64_t *row, uint32_t width, const uint64_t *source, uint32_t source_width,
                    const struct axis *axis)
{
    int64_t count = (axis->end ? axis->end : (int)width) - axis->first;
    uint32_t left = 0;
    uint32_t right = (uint32_t)axis->offset;
    while (bits_next_run(source, source_width, &left, &right)) {
        int64_t begin = ((int64_t)left - axis->offset) * axis->to / axis->from;
        int64_t end = (((int64_t)right - axis->offset) * axis->to + axis->from - 1) / axis->from;
        bits_set(row, (uint32_t)(axis->first + MIN(begin, count)),
                 (uint32_t)(axis->first + MIN(end, count)));
    }
}

VECTORISED static void map_mask(struct bitmask *mask, const struct bitmask *source,
                                const struct level *level)
{
    struct span last = {0, 0};
    bitmask_clear(mask);
    for (int y = 0; y < (int)mask->height; y++) {
        struct span rows =
            axis_sources(&level->axis[1], (struct span){y, y + 1}, (int)source->height);
        uint64_t *row = bitmask_row(mask, y);
        if (y > 0 && rows.begin == last.begin && rows.end == last.end) {
            memcpy(row, row - mask->stride, mask->stride * sizeof *row);
            continue;
        }
        last = rows;
        size_t words = source->stride;
        uint64_t any[IMAGE_MAX_SIDE / 64];
        memset(any, 0, words * sizeof *any);
        for (int from = rows.begin; from < rows.end; from++)
            for (size_t word = 0; word < words; word++)
                any[word] |= bitmask_row(source, from)[word];
        map_row(row, mask->width, any, source->width, &level->axis[0]);
    }
}

static void fold_mask(struct bitmask *mask, const struct bitmask *source)
{
    uint32_t size = mask->width;
    bitmask_clear(mask);
    for (uint32_t y = 0; y < source->height; y++) {
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(bitmask_row(source, y), source->width, &left, &right)) {
            uint32_t begin = (y * source->width + left) % size;
            uint32_t end = begin + MIN(right - left, size);
            bits_set(mask->words, begin, MIN(end, size));
            bits_set(mask->words, 0, end > size ? end - size : 0);
        }
    }
}

void levels_derive(const struct graph *graph, uint8_t *masks)
{
    for (int index = 0; index < graph->level_count; index++) {
        const struct level *level = &graph->levels[index];
        struct bitmask mask = level_mask(graph, masks, index);
        struct bitmask source = level_mask(graph, masks, MAX(index - 1, 0));
        if (level->is_folded)
            fold_mask(&mask, &source);
        else if (index > 0)
            map_mask(&mask, &source, level);
        bitmask_widen(&mask, level->group_width, level->group_height);
    }
}
