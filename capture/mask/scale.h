/* Bringing masks of other sizes, and masks of bytes, to the frame. */
#pragma once

#include "core/bitmask.h"

/* Each pixel takes the bit under its centre. `source` need not be trimmed, and may be changing. */
void mask_scale(struct bitmask *mask, const struct bitmask *source);

/* Overwrites one row with a bit for each byte that is at least `least`. */
void mask_pack_row(struct bitmask *mask, uint32_t y, const uint8_t *bytes, uint8_t least);
