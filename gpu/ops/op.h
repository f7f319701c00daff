/* The table of ops. An op's .h file has its arithmetic; its .c file its parameters and lowering. */
#pragma once

#include "core/params.h"
#include "gpu/point.h"

enum op_trait {
    OP_IGNORES_INPUT = 1, /* so the ops before it need not run, nor the pixels be fetched */
};

struct op_class {
    struct kind kind;

    /* Fills in the step for frames of this shape, or refuses parameters that do not fit it. */
    bool (*lower)(const void *params, const struct image_shape *shape, struct point_step *step,
                  struct error *error);
};

#define DECLARE_OP(name) extern const struct op_class name##_op;
POINT_OPS(DECLARE_OP)

/* Its common struct is a struct element. */
extern const struct family op_family;
