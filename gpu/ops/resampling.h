/* Stages that several ops use to take one image to another grid. Each returns the new image. */
#pragma once

#include "gpu/graph/build.h"

/* Sums of 8 and of 16 bits stay exact up to this many rows. */
#define MAX_BLOCK_SIDE 256

/* The means of blocks. Those at the right and at the bottom may be cut short by the input's edge.
 */
int add_block_means(struct builder *builder, int input, const int side[2], const int size[2],
                    enum sample_type type);

/* Along one axis, to `length` samples. Shrinking averages by area. Enlarging interpolates
 * linearly, or with `repeats` does not. NO_IMAGE if memory runs out. */
struct resampling {
    int axis;
    int length;
    struct axis map;
    bool repeats;
    float black; /* for samples that the map leaves out */
    enum sample_type type;
};

int add_resampling(struct builder *builder, int input, const struct resampling *resampling);
