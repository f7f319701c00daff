#include "gpu/ops/op.h"

/* At most 256, for a float to hold the sum of 16-bit samples exactly. */
static const struct param params[] = {
    {"frames", PARAM_INTEGER, 0, "How many; it keeps that many in memory", 1, 256,
     .required = true},
    {NULL},
};

static bool build(const void *own, struct builder *builder)
{
    struct picture *picture = &builder->picture;
    int frames = *(const int *)own;
    for (unsigned channel = 0; channel < picture->shape.format->channels; channel++) {
        struct stage *stage = stage_over(builder, STAGE_average, picture->channel[channel], 0, 0);
        enum sample_type type = picture->shape.format->sample;
        stage_read(stage, image_kept(builder, stage->size[0], frames * stage->size[1], type),
                   SAME_GRID, SAME_GRID);
        stage_read(stage, image_kept(builder, stage->size[0], stage->size[1], SAMPLE_F32),
                   SAME_GRID, SAME_GRID);
        stage->args.count = frames;
        /* A mask that moves may come to any pixel, whose history must then be there. */
        stage->runs_everywhere = builder->mask_varies;
        picture->channel[channel] = stage_write(builder, stage, type);
    }
    builder->graph->remembers = true;
    return true;
}

const struct op_class time_average_op = {
    {"time_average", "The mean of the last frames, or of as many as there have been.", params,
     sizeof(int)},
    .build = build,
};
