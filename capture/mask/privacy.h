/* A camera's privacy shapes. Any thread. */
#pragma once

#include "core/cover.h"
#include "core/params.h"

extern const struct family privacy_family;

/* Draws the shapes, rounded outward to the layout's blocks. One that covers no pixel is an error,
 * whose path starts at its name. The caller destroys the cover. */
struct cover *privacy_cover(struct items shapes, const struct image_layout *layout,
                            struct error *error);
