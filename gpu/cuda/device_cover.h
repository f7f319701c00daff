/* A camera's privacy cover, as kernels see it. */
#pragma once

#include "core/cover.h"

struct device_cover {
    const uint8_t *hidden; /* its mask, with a word to spare; NULL if there is no cover */
    uint32_t row_bytes;
    const struct color *colors; /* NULL if all is black */
    struct cover_grid grid;
    struct color black;
};

/* What a hidden pixel shows. */
PORTABLE float cover_value(const struct device_cover *cover, uint32_t x, uint32_t y,
                           unsigned channel)
{
    return cover->colors ? cover->colors[cover_cell(&cover->grid, x, y)].channel[channel]
                         : cover->black.channel[channel];
}
