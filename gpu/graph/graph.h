/* A staged plan: images, and the stages between them in an order in which they can run.
 * Ops add to it through build.h. Once planned it does not change. */
#pragma once

#include "gpu/stages/stage.h"

#define MAX_STAGES 1024
#define MAX_IMAGES 1536
#define MAX_LEVELS (MAX_OPS + 1)
#define NO_IMAGE (-1)

/* How one axis of a stage relates to that of an input: output i, from `first` up to `end`, covers
 * the input from (i - first) * from / to + offset. */
struct axis {
    int from, to;
    int offset;
    int first, end; /* `end` 0 means all */
    int halo;       /* more inputs that it reads, on each side */
};

struct span {
    int begin, end;
};

/* The inputs that some outputs read, within `side`. */
static inline struct span axis_sources(const struct axis *axis, struct span outputs, int side)
{
    int64_t begin = MAX(outputs.begin, axis->first) - axis->first;
    int64_t end = (axis->end ? MIN(outputs.end, axis->end) : outputs.end) - axis->first;
    if (begin >= end)
        return (struct span){0, 0};
    begin = begin * axis->from / axis->to + axis->offset - axis->halo;
    end = (end * axis->from + axis->to - 1) / axis->to + axis->offset + axis->halo;
    return (struct span){(int)MIN(MAX(begin, 0), side - 1), (int)MIN(end, side)};
}

/* Where an image's samples lie, for x and y: sample i starts at camera pixel origin + i * pitch. */
struct placement {
    double origin[2];
    double pitch[2]; /* 0 after a fold, which leaves no geometry */
};

enum image_role {
    IMAGE_WORK,  /* made anew for each frame */
    IMAGE_KEPT,  /* constant or remembered; it starts as `data`, or zero */
    IMAGE_FOUND, /* in host memory, for a report to read */
};

struct image {
    enum image_role role;
    int size[2];
    enum sample_type type;
    uint32_t stride;
    bool is_one_row; /* every row is the same */
    uint8_t *data;
    int producer; /* a stage, or -1 */
    struct placement placement;
};

struct stage_input {
    int image;
    struct axis axis[2];
    bool is_whole; /* any output may read any of it, though only under the mask */
};

struct stage {
    enum stage_kind kind;
    union stage_args args;
    float full_scale;
    int size[2];
    struct placement placement;
    struct stage_input inputs[MAX_STAGE_INPUTS];
    int input_count;
    int outputs[MAX_STAGE_OUTPUTS];
    int output_count;

    int level; /* of the mask that it reads, if it does */
    int mask_shift[2];
    double slack[2]; /* how far that mask may reach past the camera's, in camera pixels */

    /* Scratch for a row is `arrays` of `element_bytes` for each column of the tile and its halo;
     * for a whole tile, `tile_bytes`. */
    int arrays, element_bytes, tile_bytes;
    int band_rows;
    int tile_columns; /* if the stage needs exactly this many; else 0 */
    bool is_result;   /* it runs under the mask even though no stage reads it */
    bool runs_everywhere;

    /* From the backward pass. It is needed within `window`, and there only within `reach` camera
     * pixels of the mask. An empty window means never. */
    struct span window[2];
    double reach[2];
};

/* The mask at one point of the chain. Each follows from the one before. */
struct level {
    uint32_t width, height;
    uint32_t group_width, group_height;
    struct axis axis[2];
    bool moves; /* its pixels are not those of the one before */
    bool is_folded;
    size_t offset; /* in the block of the masks before the last */
};

/* What an op has to say after each frame. */
struct report {
    const struct op_class *op;
    char key[NAME_SIZE];
    struct image_shape shape;
    int level;
    int found[2 * MAX_CHANNELS]; /* images */
    uint64_t params[4];
    size_t work_bytes; /* of zeroed host memory for it to use */
    size_t text_bytes; /* the most that it writes */
};

struct graph {
    struct stage stages[MAX_STAGES];
    struct image images[MAX_IMAGES];
    struct level levels[MAX_LEVELS];
    struct report reports[MAX_OPS];
    int stage_count, image_count, level_count, report_count;
    enum outside outside;
    bool remembers; /* results depend on earlier frames */
};

void graph_destroy(struct graph *graph);

/* The backward pass: finds where each stage is needed. Halos add up in pixels, and are rounded to
 * tiles only at the end, so they do not compound. */
void graph_find_needs(struct graph *graph);

static inline bool stage_is_needed(const struct stage *stage)
{
    return stage->window[0].begin < stage->window[0].end &&
           stage->window[1].begin < stage->window[1].end;
}

/* The rows or columns of the input's producer that some outputs wait for. */
struct span stage_sources(const struct graph *graph, const struct stage_input *input, int axis,
                          struct span outputs);

/* Each of a stage's scratch arrays, for a tile of this width. */
uint32_t stage_array_bytes(const struct stage *stage, int columns);

/* The stage as an engine runs it, given a view of each image. */
struct bound_stage stage_bind(const struct graph *graph, const struct stage *stage, int columns,
                              const struct view *views);

/* Of all the masks but the last. */
static inline size_t graph_mask_bytes(const struct graph *graph)
{
    return graph->levels[graph->level_count - 1].offset;
}

/* All its rows, at `base`. */
static inline struct view image_view(const struct image *image, uint8_t *base)
{
    struct view view = {base,           image->stride,  image->is_one_row ? 0 : UINT32_MAX,
                        image->size[0], image->size[1], image->type};
    return view;
}

static inline size_t image_bytes(const struct image *image)
{
    return (size_t)image->stride * (image->is_one_row ? 1 : (size_t)image->size[1]);
}
