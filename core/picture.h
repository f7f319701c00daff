/* A frame as a PNG file, for people to look at. Thread-safe. */
#pragma once

#include "core/error.h"
#include "core/image.h"

/* Writes 8-bit RGB. Floats are shown from 0, black, to 1, white. */
bool picture_save(const char *path, const struct image_layout *layout, const uint8_t *pixels,
                  struct error *error);
