/* What a device shows only once it streams, kept by its camera from one opening to the next.
 * All zeroes mean that nothing is known. The camera's thread alone. */
#pragma once

#include "capture/jpeg.h"

#define MAX_CAPTURE_PATHS 8

enum verdict {
    VERDICT_NONE,
    VERDICT_DOUBTED, /* it gave no frame, but the camera may have had none to give */
    VERDICT_REFUSED, /* it gave none just after another path had */
};

struct lessons {
    struct path_lesson {
        enum verdict verdict;
        int code;
        char why[128];
    } path[MAX_CAPTURE_PATHS];
    bool camera_has_frames; /* while doubted paths have their second try */

    struct jpeg_header jpeg;
    ptrdiff_t plane_shift[MAX_PLANES]; /* each plane's data offset, less the first's */
};
