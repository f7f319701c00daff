#include "gpu/ops/resampling.h"

#include <math.h>

int add_block_means(struct builder *builder, int input, const int side[2], const int size[2],
                    enum sample_type type)
{
    const struct image *source = build_image(builder, input);
    struct stage *rows = stage_add(builder, STAGE_sum_rows, source->size[0], size[1], input,
                                   SAME_GRID, (struct axis){.from = side[1], .to = 1});
    rows->args.grid.y = side[1];
    int sums = stage_write(builder, rows, source->type == SAMPLE_U8 ? SAMPLE_U16 : SAMPLE_F32);
    struct stage *means = stage_add(builder, STAGE_block_mean, size[0], size[1], sums,
                                    (struct axis){.from = side[0], .to = 1}, SAME_GRID);
    means->args.grid.x = side[0];
    means->args.grid.y = side[1];
    means->args.grid.source_rows = source->size[1];
    return stage_write(builder, means, type);
}

struct tap {
    int source;
    double weight; /* 0 past an output's last */
};

static struct tap find_tap(const struct resampling *resampling, int output, int number, int side)
{
    const struct axis *map = &resampling->map;
    int64_t place = output - map->first;
    if (resampling->repeats)
        return (struct tap){(int)(place * map->from / map->to), number == 0};
    if (map->from < map->to) {
        double centre = ((double)place + 0.5) * map->from / map->to - 0.5;
        centre = fmin(fmax(centre, 0), side - 1);
        double beyond = centre - floor(centre);
        return (struct tap){(int)centre + number, number == 0   ? 1 - beyond
                                                  : number == 1 ? beyond
                                                                : 0};
    }
    /* In units of 1 / map->to of a source sample. */
    int64_t begin = place * map->from;
    int64_t end = MIN(begin + map->from, (int64_t)side * map->to);
    int64_t source = begin / map->to + number;
    int64_t overlap = MIN(end, (source + 1) * map->to) - MAX(begin, source * map->to);
    return (struct tap){(int)source, overlap > 0 ? (double)overlap / (double)(end - begin) : 0};
}

int add_resampling(struct builder *builder, int input, const struct resampling *resampling)
{
    const struct image *source = build_image(builder, input);
    int axis = resampling->axis;
    struct axis maps[] = {SAME_GRID, SAME_GRID};
    int size[] = {source->size[0], source->size[1]};
    maps[axis] = resampling->map;
    maps[axis].halo = !resampling->repeats && maps[axis].from < maps[axis].to;
    size[axis] = resampling->length;
    struct resample_args args = {1, maps[axis].first, maps[axis].end ? maps[axis].end : size[axis],
                                 resampling->black};
    for (int output = args.first; output < args.end; output++)
        while (find_tap(resampling, output, args.taps, source->size[axis]).weight > 0)
            args.taps++;

    int sources = image_constant(builder, size[axis], args.taps, SAMPLE_F32);
    int weights = image_constant(builder, size[axis], args.taps, SAMPLE_F32);
    if (sources == NO_IMAGE || weights == NO_IMAGE)
        return NO_IMAGE;
    for (int output = args.first; output < args.end; output++) {
        int last_source = 0;
        for (int number = 0; number < args.taps; number++) {
            /* A tap without weight must not bring in a NaN from elsewhere. */
            struct tap tap = find_tap(resampling, output, number, source->size[axis]);
            last_source = tap.weight > 0 ? tap.source : last_source;
            ((int32_t *)image_data(builder, sources, number))[output] = last_source;
            ((float *)image_data(builder, weights, number))[output] = (float)tap.weight;
        }
    }
    /* The outputs that have no sources still read some, which must be near their neighbours'. */
    for (int number = 0; number < args.taps; number++) {
        int32_t *row = image_data(builder, sources, number);
        for (int output = 0; output < (int)round_up(size[axis], STRETCH); output++)
            row[output] = row[MIN(MAX(output, args.first), args.end - 1)];
    }
    struct stage *stage = stage_add(builder, axis == 0 ? STAGE_resample_x : STAGE_resample_y,
                                    size[0], size[1], input, maps[0], maps[1]);
    stage_read(stage, sources, SAME_GRID, SAME_GRID);
    stage_read(stage, weights, SAME_GRID, SAME_GRID);
    stage_use_scratch(stage, 2, sizeof(float));
    stage->args.resample = args;
    return stage_write(builder, stage, resampling->type);
}
