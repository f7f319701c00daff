/* NVIDIA's NPP as a peer: upload from pinned memory, one filter, download. 8-bit frames only. */
#pragma once

#include "core/image.h"
#include "core/memory.h"

enum npp_work {
    NPP_CONVERT,
    NPP_BOX,
    NPP_GAUSSIAN,
    NPP_MEDIAN,
    NPP_SOBEL,
    NPP_ERODE,
    NPP_DILATE,
    NPP_ADAPTIVE,
    NPP_PIXELATE,
    NPP_RESIZE
};

struct npp_job {
    enum npp_work work;
    int size; /* a window's radius, or a block's side */
    const struct image_layout *input;
    struct image_layout output; /* packed */
};

/* Returns the median time in microseconds, and leaves the last frame's result in `output`. Both
 * that and the frames are pinned. Only in builds with NPP. */
double npp_time(const struct npp_job *job, const struct mapping *frames, size_t count,
                uint8_t *output);
