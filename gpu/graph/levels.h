/* The masks along a graph, from the camera's to the output's. */
#pragma once

#include "gpu/graph/graph.h"

/* `masks` is a block of the graph's mask_bytes. */
static inline struct bitmask level_mask(const struct graph *graph, uint8_t *masks, int index)
{
    const struct level *level = &graph->levels[index];
    return bitmask_view(masks + level->offset, level->width, level->height);
}

/* Given the first as it was drawn, widens it and makes the rest. */
void levels_derive(const struct graph *graph, uint8_t *masks);
