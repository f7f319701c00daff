/* What a graph's program keeps on the device. One job at a time. */
#pragma once

#include "gpu/cuda/queue.h"

/* The last version of a block of host memory that was worth sending. */
struct resident_block {
    uint8_t *copy;
    uint64_t version;
    uint64_t last_edition; /* of a list */
};

/* Free `copy` with cudaFree(). */
bool resident_block_init(struct resident_block *block, size_t size, struct error *error);

/* Gives the address at which a kernel is to read `source`. One with a version will be used again,
 * and goes to the device once. Of version 0, a kernel reads what it needs where it lies. */
cudaError_t resident_block_place(struct resident_block *block, struct mapping source,
                                 uint64_t version, struct lane *lane, const uint8_t **address);

/* The same for a list. A short one that has just changed is quicker to read than to send. */
cudaError_t resident_list_place(struct resident_block *block, struct mapping source,
                                uint64_t edition, struct lane *lane, const uint8_t **address);

/* The same for the job's own mask. */
cudaError_t resident_mask_place(struct resident_block *block, const struct job *job,
                                struct lane *lane, const uint8_t **address);

/* An image's memory, of this size, with its data if it has any. */
uint8_t *resident_image(const struct image *image, size_t bytes, struct error *error);
