/* A stage: one step of a staged plan, from planar images to planar images. Both engines run the
 * same code for each, a tile at a time (see crew.h). These are plain values, the same on the host
 * and on the device. */
#pragma once

#include "core/cover.h"
#include "gpu/point.h"

/* Stages that each engine writes for itself, around pack.h, since they touch the frame's memory. */
#define BUS_STAGES(X) X(fetch) X(store)

/* Each has a NAME_row(work, y). The local ones read only nearby, keep nothing, and are quick. */
/* clang-format off */
#define LOCAL_STAGES(X) \
    X(point) X(lookup) X(power) X(flatfield) X(matrix) X(magnitude) X(demosaic) \
    X(box) X(erode) X(dilate) X(gaussian) X(median3) X(median5) X(sobel) \
    X(under_mask) X(ratio) X(shift) X(resample_x) X(resample_y) X(sum_rows) X(block_mean)
#define ROW_STAGES(X) LOCAL_STAGES(X) X(average) X(median_wide) X(fold) X(lit) X(drain)
/* clang-format on */

/* Each has a NAME_tile(work). */
#define TILE_STAGES(X) X(column_sums) X(column_minima) X(column_maxima) X(moments) X(histogram)

#define STAGE_KIND(name) STAGE_##name,
enum stage_kind {
    BUS_STAGES(STAGE_KIND) ROW_STAGES(STAGE_KIND) TILE_STAGES(STAGE_KIND)
};

/* The kinds before this one are local, or cross the bus. */
#define FIRST_STAGE_NOT_LOCAL STAGE_average
#define FIRST_TILE_STAGE STAGE_column_sums

#define MAX_STAGE_INPUTS 8
#define MAX_STAGE_OUTPUTS 4

/* Tiles start and end on multiples of this many columns, and a stage may read that far past what
 * it needs; so its loops have no ragged ends. Images have room for both. */
#define STRETCH 32
#define WIDEST_TILE 2048

/* The widest window whose sum of 16-bit samples fits in 32 bits. */
#define MAX_RADIUS 127

/* The widest median whose samples can be counted in a byte. */
#define MAX_MEDIAN_RADIUS 7

/* One channel. Row y is at y & row_mask, so an image may be a ring of a few rows, or one row. */
struct view {
    uint8_t *base;
    uint32_t stride;
    uint32_t row_mask;
    int width;
    int height;
    enum sample_type type;
};

/* A bitmask, among the frame's masks. A shift of 1 takes every second bit or row, for chroma. */
struct mask_view {
    size_t offset;
    uint32_t stride;
    uint32_t shift_x;
    uint32_t shift_y;
    bool is_output;
};

/* One plane of the camera's frame or of the output. Its stage's columns are units. */
struct plane_args {
    struct plane_layout layout;
    struct plane_format unit;
    uint32_t plane;
    enum sample_type type;
    uint8_t view_of[MAX_CHANNELS]; /* for each sample of a unit, which of the stage's views */
    uint8_t views;
    uint8_t doubled_view; /* 1 + the view with two samples a unit, the luma of 4:2:2; or 0 */
    bool holds;           /* results are kept in the background, for `hold` */
};

enum box_result {
    BOX_SUM,
    BOX_MEAN,
    BOX_THRESHOLD
};

struct window_args {
    int radius_x;
    int radius_y; /* 0 if an earlier stage has dealt with the columns */
    enum box_result result;
    uint32_t area;
    uint32_t greatest_sum; /* 0 for floats */
    float offset, black, white;
};

/* output[k] = from[k][0] * input[0] + from[k][1] * input[1] + from[k][2] * input[2] + bias[k] */
struct matrix_args {
    float from[3][3];
    float bias[3];
    int inputs;
    int outputs;
    int shift_x; /* 1 where the second and third inputs have half the samples */
    int shift_y;
};

struct resample_args {
    int taps;
    int first; /* the outputs from here up to `end` have sources, and the rest are black */
    int end;
    float black;
};

struct point_args {
    enum point_code code;
    float a, b, c, d;
};

union stage_args {
    struct plane_args plane;
    struct window_args window;
    struct matrix_args matrix;
    struct resample_args resample;
    struct point_args point;
    struct {
        int x, y; /* an offset, a block's size, or red's place in a Bayer quad */
        int source_rows;
        float scale;
    } grid;
    struct {
        uint32_t black;
        int inputs;
    } lit;
    float number; /* an exponent, or a black level */
    int count;    /* of frames, folded pieces or bins */
};

/* A stage with the addresses of its images. */
struct bound_stage {
    enum stage_kind kind;
    float full_scale;     /* of its outputs */
    uint32_t array_bytes; /* of each scratch array */
    uint32_t arrays;
    struct mask_view mask;
    union stage_args args;
    struct view in[MAX_STAGE_INPUTS];
    struct view out[MAX_STAGE_OUTPUTS];
};

/* What changes from frame to frame. */
struct stage_frame {
    const uint8_t *input;
    uint8_t *output;
    const uint8_t *earlier_masks;
    const uint8_t *output_mask;
    uint64_t number;       /* of frames that this plan has run before */
    bool outside_is_there; /* the output already shows what it should outside the mask */
};

/* One tile of one stage. */
struct task {
    uint16_t left, right;
    uint16_t top, bottom;
    uint32_t segment; /* its stage's band: what other tasks wait for */
    uint32_t stage : 10;
    uint32_t fetches_before : 22; /* how many fetch tasks precede it */
};
