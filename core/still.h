/* One frame from a file, in memory of its own. Thread-safe. */
#pragma once

#include "core/file_copy.h"
#include "core/image.h"

struct still {
    struct image_layout layout; /* with packed rows */
    uint8_t *pixels;
};

/* Reads a PNG, or the one frame of a .npy file. Errors are EINVAL with no path, and name the file
 * and the cause; nothing is then left to finish. */
bool still_load(const struct named_file *named, struct still *still, struct error *error);

/* Harmless on a zeroed struct. */
void still_finish(struct still *still);
