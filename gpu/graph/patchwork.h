/* A graph run a patch at a time: a patch is a small rectangle of the output, for which one worker
 * runs every stage, halos and all, in a block of memory of its own. Workers then never wait for
 * each other. This suits graphs whose stages all read nearby. It does not change once made. */
#pragma once

#include "gpu/graph/graph.h"

/* Patches start and end on multiples of this many pixels, which is a word of the mask. */
#define PATCH_CELL 64

/* What a patch needs is known to this many pixels. */
#define PATCH_GRAIN 8

/* A worker takes this many rows at once, and has this much memory, which every GPU allows. */
#define PATCH_WARPS 16
#define PATCH_BLOCK_BYTES (64 << 10)

#define PATCH_VIEWS (MAX_STAGE_INPUTS + MAX_STAGE_OUTPUTS)

struct patch {
    uint16_t left, right;
    uint16_t masked_left, masked_right; /* both 0 if it is only stale */
    uint32_t band;
    uint32_t unused;
};

/* For one place along one axis of the output: the first of a stage's samples that it or any later
 * place needs, and the end of those that it or any earlier one needs. */
struct patch_reach {
    uint16_t begin, end;
};

/* Where one of a stage's views lies in the worker's block. */
struct patch_window {
    uint32_t offset;
    uint16_t producer;
    uint16_t column_bytes; /* for each of the producer's columns; 0 if the image is not there */
};

struct __attribute__((aligned(16))) patch_stage {
    struct bound_stage bound;
    struct patch_window windows[PATCH_VIEWS]; /* the inputs', and then the outputs' */
    uint32_t copy_offset;                     /* of a fetch's rows, as they lie in the frame */
    uint32_t copy_stride;
    int alignment;
    bool ignores_mask; /* it runs for the whole patch */
};

/* For one patch: the rectangle of a stage that is run, and where its outputs' windows start. */
struct __attribute__((aligned(16))) patch_part {
    uint16_t left, right, top, bottom;
    uint16_t window_left;
};

/* The worker's block starts with the stages, and then their parts. */
struct patch_layout {
    uint32_t stage_count;
    uint32_t width, height; /* of the output */
    uint32_t columns, rows; /* of a patch, at most */
    uint32_t mask_offset;   /* of the patch's rows of the mask */
    uint32_t mask_stride;
    uint32_t scratch_offset;
    uint32_t bytes;
};

struct patchwork {
    const struct graph *graph;
    struct patch_layout layout;

    /* By stage within each grain of columns, and then within each band of rows. */
    struct patch_reach *reaches;
    size_t reach_count;
    struct patch_reach *row_reaches;

    struct patch_stage *stages; /* not yet bound */
    int *stage_columns;         /* the most in a patch */
    struct view *windows;       /* by image: how one that is made for each frame lies there */
    uint32_t *window_offsets;
};

/* Leaves *made NULL if the graph does not suit. Fails only for lack of memory. */
bool patchwork_create(struct patchwork **made, const struct graph *graph, struct error *error);
void patchwork_destroy(struct patchwork *patchwork);

/* Fills in each stage, given the address of each image that is kept. */
void patchwork_bind(const struct patchwork *patchwork, uint8_t *const *addresses,
                    struct patch_stage *stages);
