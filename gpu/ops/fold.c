#include "gpu/ops/op.h"
#include "gpu/ops/resampling.h"
#include "gpu/stages/crew.h"

/* Pieces that one row of the first stage adds up, unless that would make too many rows. */
#define LEAST_PIECES_A_ROW 8

/* A small fold is soonest done by many blocks at once. */
#define MOST_SUMS_IN_NARROW_TILES 16384

static const struct param params[] = {
    {"size", PARAM_INTEGER, 0, "The result's width; it must divide the number of pixels", 1,
     IMAGE_MAX_SIDE, .required = true},
    {NULL},
};

static int fold_channel(struct builder *builder, unsigned channel, int size, int pieces)
{
    int pieces_a_row = MAX(LEAST_PIECES_A_ROW, (int)divide_up(pieces, MAX_BLOCK_SIDE));
    int rows = (int)divide_up(pieces, pieces_a_row);
    int tile_columns = rows * size <= MOST_SUMS_IN_NARROW_TILES ? STRETCH : 0;
    struct stage *stage = stage_add(builder, STAGE_fold, size, rows,
                                    builder->picture.channel[channel], SAME_GRID, SAME_GRID);
    stage->inputs[0].is_whole = true;
    stage->placement = (struct placement){.pitch = {0, 0}};
    stage->args.count = pieces_a_row;
    stage->tile_columns = tile_columns;
    stage_use_mask(builder, stage, channel);
    int sums = stage_write(builder, stage, SAMPLE_F32);
    if (rows == 1)
        return sums;
    stage = stage_add(builder, STAGE_sum_rows, size, 1, sums, SAME_GRID, (struct axis){rows, 1});
    stage->args.grid.y = rows;
    stage->tile_columns = tile_columns;
    return stage_write(builder, stage, SAMPLE_F32);
}

static bool build(const void *own, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    struct image_shape shape = picture->shape;
    int size = *(const int *)own;
    int pixels = (int)(shape.width * shape.height);
    if (shape.format->model != MODEL_GRAY && shape.format->model != MODEL_COMPLEX)
        return fail(builder->error, EINVAL,
                    "fold takes gray or complex frames, not %s; add {\"op\": \"convert\", "
                    "\"format\": \"f32\"} before it",
                    shape.format->name);
    if (builder->graph->outside == OUTSIDE_KEEP)
        return fail(
            builder->error, EINVAL,
            "a folded frame has no camera pixel to keep; drop fold, or \"outside\": \"keep\"");
    if (pixels % size != 0)
        return fail_at(builder->error, "size", "does not divide the %d pixels of a %ux%u frame",
                       pixels, shape.width, shape.height);
    for (unsigned channel = 0; channel < shape.format->channels; channel++)
        picture->channel[channel] = fold_channel(builder, channel, size, pixels / size);
    picture_fold(builder, (struct image_shape){
                              format_find(shape.format->model == MODEL_GRAY ? "f32" : "c64"),
                              (uint32_t)size, 1, shape.matrix, RANGE_FULL});
    return true;
}

const struct op_class fold_op = {
    {"fold",
     "Cuts the frame, in raster order, into pieces of `size` pixels, and adds up their masked "
     "pixels into one row of `f32` or `c64`.",
     params, sizeof(int)},
    .build = build,
};
