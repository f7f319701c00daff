/* What is stale in each slot of a ring, so that `clear` and `hold` cost the mask's area and not
 * the frame's. An engine divides the output into places, and keeps a byte for each in each slot.
 * The byte's bits stand for the place's parts. */
#pragma once

#include "gpu/point.h"

#define ALL_STALE 0xff /* how every byte starts */

struct stale_map {
    uint8_t *flags;
    size_t places; /* a slot */
    uint32_t slots;
};

/* Records that a job writes `slot`, given the place's byte and the parts that its mask touches.
 * Returns the parts to write. Under `hold`, a program's jobs must not overlap. */
PORTABLE unsigned stale_advance(const struct stale_map *map, uint32_t slot, size_t place,
                                enum outside outside, unsigned stale, unsigned masked)
{
    unsigned now_stale = outside == OUTSIDE_HOLD ? 0 : masked;
    if (outside == OUTSIDE_HOLD && masked)
        for (uint32_t other = 0; other < map->slots; other++)
            if (other != slot)
                map->flags[other * map->places + place] = ALL_STALE;
    if (now_stale != stale)
        map->flags[slot * map->places + place] = (uint8_t)now_stale;
    return stale | masked;
}
