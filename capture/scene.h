/* The built-in pictures, in any format. They depend on the time alone. */
#pragma once

#include "core/image.h"

/* White, yellow, cyan, green, magenta, red, blue and black, at full strength. */
void scene_draw_bars(const struct image_layout *layout, uint8_t *pixels);

/* A street, with things that move. */
void scene_draw(const struct image_layout *layout, uint8_t *pixels, double seconds);

/* The same over a picture drawn for `drawn_seconds`, at the cost of only what has moved. */
void scene_redraw(const struct image_layout *layout, uint8_t *pixels, double drawn_seconds,
                  double seconds);
