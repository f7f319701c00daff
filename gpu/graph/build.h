/* What an op lowers itself with. It replaces the picture's channels by the outputs of new stages.
 * The tables have room for any chain of ops, so only what allocates can fail. */
#pragma once

#include "gpu/graph/graph.h"

struct picture {
    struct image_shape shape;
    int channel[MAX_CHANNELS]; /* images */
};

struct builder {
    struct graph *graph;
    struct picture picture;
    const char *name; /* the op's key in the results */
    bool mask_varies;
    bool is_background; /* the picture is what `keep` shows, and has no mask */
    double slack[2];    /* see struct stage */
    struct error *error;
};

#define SAME_GRID ((struct axis){.from = 1, .to = 1})

static inline struct axis axis_with_halo(int halo)
{
    return (struct axis){.from = 1, .to = 1, .halo = halo};
}

static inline const struct image *build_image(const struct builder *builder, int image)
{
    return &builder->graph->images[image];
}

/* How many pixels one of a channel's samples spans, along x or y. */
int channel_step(const struct format *format, unsigned channel, int axis);

/* Starts a stage of the given size, over its first input. Its outputs have the picture's range. */
struct stage *stage_add(struct builder *builder, enum stage_kind kind, int width, int height,
                        int input, struct axis x, struct axis y);

/* The same on the input's own grid. */
struct stage *stage_over(struct builder *builder, enum stage_kind kind, int input, int halo_x,
                         int halo_y);

void stage_read(struct stage *stage, int image, struct axis x, struct axis y);
void stage_use_scratch(struct stage *stage, int arrays, int element_bytes);

/* Lets it read the mask as it is now, on a channel's grid. */
void stage_use_mask(struct builder *builder, struct stage *stage, unsigned channel);

/* Adds an output of the stage's size, or of any other. */
int stage_write(struct builder *builder, struct stage *stage, enum sample_type type);
int stage_write_other(struct builder *builder, struct stage *stage, enum image_role role, int width,
                      int height, enum sample_type type);

/* An image that starts as zero and lasts from frame to frame. */
int image_kept(struct builder *builder, int width, int height, enum sample_type type);

/* The same, to be filled in through image_data(). NO_IMAGE if memory runs out. */
int image_constant(struct builder *builder, int width, int height, enum sample_type type);
void *image_data(const struct builder *builder, int image, int row);

/* One value all over one channel of `shape`, which has the picture's size. NO_IMAGE as above. */
int image_flat(struct builder *builder, const struct image_shape *shape, unsigned channel,
               float value);

/* Gives the picture a new size or format, and has the mask follow. Its channels are already set. */
void picture_reshape(struct builder *builder, struct image_shape shape, struct axis x,
                     struct axis y);
void picture_fold(struct builder *builder, struct image_shape shape);

/* Copies `params`, which hold no pointers. */
struct report *report_add(struct builder *builder, const struct op_class *op, const void *params,
                          size_t size);

/* The first stages of every graph, and the last. */
void build_fetch(struct builder *builder, const struct image_layout *input);
bool build_store(struct builder *builder, const struct image_layout *output,
                 const struct picture *kept);
