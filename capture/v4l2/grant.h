/* Agreeing on a mode with a device, and what it then grants. One thread a device. */
#pragma once

#include "capture/v4l2/modes.h"

/* One of the blocks of memory that the driver fills for a frame. Most formats have one. */
struct memory_plane {
    size_t start; /* we lay them end to end, each on whole pages */
    size_t bytes;
    size_t span;  /* of the picture's rows */
    size_t least; /* a shorter payload is cut off */
};

struct grant {
    struct mode mode;           /* its rate is the one granted */
    struct image_layout layout; /* from the first plane's data offset; not for MJPEG */
    unsigned plane_count;
    struct memory_plane plane[MAX_PLANES];
    size_t buffer_bytes;
};

/* Sets the best of the modes, and reads back what the driver made of it. Fails rather than settle
 * for a size or format that was not asked for. `plane_shift` is as in struct lessons. */
bool grant_obtain(struct grant *grant, const struct device *device, const struct mode_list *modes,
                  const struct source_request *request, const ptrdiff_t *plane_shift,
                  struct error *error);
