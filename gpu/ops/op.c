#include "gpu/ops/op.h"

#define OP_KIND(name) &name##_op.kind,
static const struct kind *const kinds[] = {POINT_OPS(OP_KIND) STAGED_OPS(OP_KIND) NULL};

static const struct param common[] = {ELEMENT_PARAMS, {NULL}};

const struct family op_family = {
    .title = "Op",
    .selector = "op",
    .kinds = kinds,
    .common = common,
    .common_size = sizeof(struct element),
};
