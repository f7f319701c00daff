/* Weighted windows. Both engines add in the same order, so they round alike. */
#pragma once

#include <math.h>

#include "gpu/stages/crew.h"

/* Two integers are added before they are converted, which is exact and saves a conversion. */
PORTABLE float get_pair(const uint8_t *first, const uint8_t *second, ptrdiff_t index,
                        enum sample_type type)
{
    if (type == SAMPLE_F32)
        return get(first, index, type) + get(second, index, type);
    return (float)(GET_AS(int32_t, first, index, type) + GET_AS(int32_t, second, index, type));
}

PORTABLE void gaussian_down(const struct work *work, int y, struct halo_line line, float *columns,
                            enum sample_type type)
{
    const struct view input = work->stage->in[0];
    const float *weights = (const float *)view_at(&work->stage->in[2], 0, 0);
    const int radius = work->stage->args.window.radius_y;
    EACH_SWATHE (column, line.to_read) {
        const int x = line.x + (int)column;
        const uint8_t *middle = view_at(&input, x, y);
        float sums[SWATHE];
        IN_SWATHE (at, line.to_read)
            sums[at] = weights[0] * get(middle, at, type);
        for (int distance = 1; distance <= radius; distance++) {
            const uint8_t *above = view_near(&input, x, y - distance);
            const uint8_t *below = view_near(&input, x, y + distance);
            const float weight = weights[distance];
            IN_SWATHE (at, line.to_read)
                sums[at] += weight * get_pair(above, below, at, type);
        }
        IN_SWATHE (at, line.to_read)
            columns[line.begin + column + at] = sums[at];
    }
}

/* The other inputs are the weights from the middle outward: across, and down. */
PORTABLE void gaussian_row(const struct work *work, int y)
{
    const int radius = work->stage->args.window.radius_x;
    const struct halo_line line = halo_line(work, radius);
    const float *weights = (const float *)view_at(&work->stage->in[1], 0, 0);
    float *columns = (float *)scratch_array(work, 0);
    float *results = (float *)scratch_array(work, 1);
    WITH_TYPE(type, work->stage->in[0].type, gaussian_down(work, y, line, columns, type));
    REPEAT_BORDER(columns, line);
    EACH_PIECE (column, work_width(work)) {
        const float *middle = columns + radius + column;
        float sums[PIECE];
        IN_PIECE (at)
            sums[at] = weights[0] * middle[at];
        for (int distance = 1; distance <= radius; distance++) {
            const float weight = weights[distance];
            IN_PIECE (at)
                sums[at] += weight * (middle[at - distance] + middle[at + distance]);
        }
        IN_PIECE (at)
            results[column + at] = sums[at];
    }
    PUT_ROW(work, 0, y, x, results[x]);
}

PORTABLE float length_of(float across, float down)
{
    return sqrtf(across * across + down * down);
}

PORTABLE void sobel_row(const struct work *work, int y)
{
    const struct view *input = &work->stage->in[0];
    const struct halo_line line = halo_line(work, 1);
    const uint8_t *above = view_near(input, line.x, y - 1);
    const uint8_t *middle = view_at(input, line.x, y);
    const uint8_t *below = view_near(input, line.x, y + 1);
    float *smooth = (float *)scratch_array(work, 0);
    float *slope = (float *)scratch_array(work, 1);
    WITH_TYPE(
        type, input->type, EACH (x, line.to_read) {
            smooth[line.begin + x] =
                get(above, x, type) + get(below, x, type) + 2 * get(middle, x, type);
            slope[line.begin + x] = get(below, x, type) - get(above, x, type);
        });
    REPEAT_BORDER(smooth, line);
    REPEAT_BORDER(slope, line);
    PUT_ROW(work, 0, y, x,
            length_of(smooth[x + 2] - smooth[x], slope[x] + slope[x + 2] + 2 * slope[x + 1]));
}
