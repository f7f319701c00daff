/* The table of ops. An op's .c file has its parameters, and lowers it to what the engines run:
 * a step of a point pass, whose arithmetic is in the op's .h file; or stages (see gpu/stages/). */
#pragma once

#include "core/params.h"
#include "core/results.h"
#include "gpu/graph/build.h"

enum op_trait {
    OP_IGNORES_INPUT = 1, /* so the ops before it need not run, nor the pixels be fetched */
    OP_LIGHT_ONLY = 2,    /* it leaves chroma and alpha as they are */
    OP_RESHAPES = 4,      /* it changes format or size, so what `keep` shows goes through it too */
    OP_MIXES = 8,         /* neighbouring samples, which in a Bayer mosaic are other colours */
    OP_COMPARES = 16,     /* values, which complex numbers do not allow */
    OP_REPORTS = 32,      /* in the frame's results */
};

/* What a finished job left on the host for one report. */
struct findings {
    const struct report *report;
    struct view found[2 * MAX_CHANNELS];
    struct bitmask mask;
    void *work;
};

/* An op has either lower() or build(). Both refuse parameters that do not fit the picture. */
struct op_class {
    struct kind kind;
    bool (*lower)(const void *params, const struct image_shape *shape, struct point_step *step,
                  struct error *error);
    bool (*build)(const void *params, struct builder *builder);

    /* With OP_REPORTS: writes a JSON value of at most the report's text_bytes, and returns its end.
     * It runs on the frame path. */
    char *(*report)(const struct findings *findings, char *text);
};

/* clang-format off */
#define STAGED_OPS(X) \
    X(gamma) X(lut) X(convert) X(flatfield) X(time_average) \
    X(box) X(gaussian) X(median) X(sobel) X(erode) X(dilate) X(pixelate) X(adaptive_threshold) \
    X(crop) X(bin) X(resize) X(fold) X(stats) X(blobs)
/* clang-format on */

#define DECLARE_OP(name) extern const struct op_class name##_op;
POINT_OPS(DECLARE_OP)
STAGED_OPS(DECLARE_OP)

/* Its common struct is a struct element. */
extern const struct family op_family;
