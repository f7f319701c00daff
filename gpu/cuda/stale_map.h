/* The point kernel's record of what is stale (see gpu/stale.h): in each slot, a byte for each
 * place, whose bits stand for the place's parts. */
#pragma once

#include "gpu/stale.h"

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
    const struct stale_change change = stale_change(outside, stale, masked);
    /* Marking the whole place saves reading the other slots' bytes. */
    for (uint32_t other = 0; change.stale_elsewhere && other < map->slots; other++)
        if (other != slot)
            map->flags[other * map->places + place] = ALL_STALE;
    if (change.stale != stale)
        map->flags[slot * map->places + place] = (uint8_t)change.stale;
    return (unsigned)change.written;
}
