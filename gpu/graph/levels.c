#include "gpu/graph/levels.h"

bool levels_init(struct levels *levels, const struct graph *graph,
                 const struct allocator *allocator, struct error *error)
{
    *levels = (struct levels){graph, allocator};
    for (int index = 0; index < graph->level_count; index++)
        outline_fill(&levels->outlines[index], graph->levels[index].width,
                     graph->levels[index].height);
    return graph->level_count == 1 ||
           allocator->allocate(&levels->earlier, graph_mask_bytes(graph), error);
}

void levels_finish(struct levels *levels)
{
    if (levels->allocator)
        levels->allocator->release(&levels->earlier);
}

struct traced_mask levels_mask(struct levels *levels, int index)
{
    const struct level *level = &levels->graph->levels[index];
    if (index + 1 == levels->graph->level_count)
        return levels->output;
    return (struct traced_mask){
        bitmask_view(levels->earlier.host + level->offset, level->width, level->height),
        &levels->outlines[index]};
}

/* From the first of some columns of an outline to the last. */
static struct span outline_pixels(uint64_t columns)
{
    return (struct span){__builtin_ctzll(columns) * OUTLINE_COLUMN_PIXELS,
                         (64 - __builtin_clzll(columns)) * OUTLINE_COLUMN_PIXELS};
}

/* A pixel is set when any that it covers is. Returns the outline's columns that it set bits in. */
PORTABLE uint64_t map_row(uint64_t *row, uint32_t width, const uint64_t *source, struct span within,
                          const struct axis *axis)
{
    const uint32_t count = (uint32_t)((axis->end ? axis->end : (int)width) - axis->first);
    const uint32_t offset = (uint32_t)axis->offset;
    uint64_t columns = 0;
    uint32_t left = 0;
    uint32_t right = MAX(offset, (uint32_t)within.begin);
    while (bits_next_run(source, (uint32_t)within.end, &left, &right)) {
        uint32_t begin = axis->first + MIN((left - offset) * axis->to / axis->from, count);
        uint32_t end =
            axis->first + MIN(((right - offset) * axis->to + axis->from - 1) / axis->from, count);
        if (begin >= end)
            continue;
        bits_set(row, begin, end);
        columns |= outline_columns(begin, end);
    }
    return columns;
}

PORTABLE struct span source_rows(const struct level *level, uint32_t y, uint32_t height)
{
    return axis_sources(&level->axis[1], (struct span){(int)y, (int)y + 1}, (int)height);
}

/* Rows that cover the same ones are made once. */
VECTORISED static void map_mask(struct traced_mask target, struct traced_mask source,
                                const struct level *level)
{
    outline_clear(&target.mask, target.outline);
    struct span next = source_rows(level, 0, source.mask.height);
    for (uint32_t top = 0, bottom = 0; top < target.mask.height; top = bottom) {
        const struct span rows = next;
        do
            next = source_rows(level, ++bottom, source.mask.height);
        while (bottom < target.mask.height && next.begin == rows.begin && next.end == rows.end);
        uint64_t any[IMAGE_MAX_SIDE / 64];
        uint64_t columns = outline_gather(&source.mask, source.outline, rows.begin, rows.end, any);
        if (!columns)
            continue;
        columns = map_row(bitmask_row(&target.mask, top), target.mask.width, any,
                          outline_pixels(columns), &level->axis[0]);
        outline_repeat_row(target, top, bottom, columns);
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

static void derive(struct traced_mask target, struct traced_mask source, const struct level *level)
{
    if (level->is_folded) {
        fold_mask(&target.mask, &source.mask);
        outline_trace(target.outline, &target.mask);
    } else if (level->moves) {
        map_mask(target, source, level);
    } else {
        outline_copy(&target.mask, target.outline, &source.mask, source.outline);
    }
}

void levels_derive(struct levels *levels)
{
    for (int index = 0; index < levels->graph->level_count; index++) {
        const struct level *level = &levels->graph->levels[index];
        struct traced_mask own = levels_mask(levels, index);
        if (index > 0)
            derive(own, levels_mask(levels, index - 1), level);
        outline_widen(&own.mask, own.outline, level->group_width, level->group_height);
    }
}
