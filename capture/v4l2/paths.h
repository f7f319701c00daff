/* The choice of a capture path. One thread a camera.
 *
 * Drivers refuse late, so a path is on trial until it delivers a frame. One that delivers none is
 * doubted, and the next is tried. But the camera may be at fault instead: so once a worse path has
 * delivered, the doubted ones have a second try, and only failing that are they given up. */
#pragma once

#include "capture/lessons.h"
#include "capture/v4l2/buffers.h"

enum memory_choice {
    MEMORY_AUTO,
    MEMORY_USERPTR,
    MEMORY_MMAP
};

/* Starts the best path that the driver takes and the lessons allow. `passed` gets a message that
 * tells why each better one failed. */
bool paths_start(struct device_buffers *buffers, enum memory_choice choice,
                 const struct source_setup *setup, struct error *passed, struct error *error);

/* The path on trial has delivered nothing. */
void paths_doubt(struct lessons *lessons, const struct capture_path *path, const struct error *why);

/* The path on trial has delivered. Returns false if better ones are now due their second try. */
bool paths_confirm(struct lessons *lessons);
