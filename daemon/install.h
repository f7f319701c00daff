/* Giving a running camera a new lineup. Under the build lock, and without the frame lock. */
#pragma once

#include "daemon/camera.h"

struct installation {
    struct lineup *lineup;
    uint64_t generation;
    bool reopens; /* the source's settings have changed, or it needs new buffers */
    bool adjusts; /* its live parameters may have */
    bool wipes;   /* something more may be hidden, so old frames and masks are erased */
};

/* Swaps the lineup between two frames, and returns the old one. */
struct lineup *camera_install(struct camera *camera, const struct installation *installation);

/* Rebuilds the lineup if the source's layout is not the one that was expected. */
bool camera_fit_lineup(struct camera *camera, const struct camera_view *view,
                       const struct image_layout *layout, struct error *error);
