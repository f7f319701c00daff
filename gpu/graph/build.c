#include "gpu/graph/build.h"

#include <string.h>

#include "core/sample.h"
#include "core/text.h"
#include "gpu/stages/crew.h"

int channel_step(const struct format *format, unsigned channel, int axis)
{
    if (!format_is_chroma(format, channel))
        return 1;
    return axis == 0 ? format->group_width : format->group_height;
}

static struct stage *new_stage(struct builder *builder, enum stage_kind kind, int width, int height)
{
    struct graph *graph = builder->graph;
    struct stage *stage = &graph->stages[graph->stage_count++];
    *stage = (struct stage){
        .kind = kind,
        .full_scale = builder->picture.shape.format->full_scale,
        .size = {width, height},
        .band_rows = CREW_ROWS,
    };
    return stage;
}

static int new_image(struct builder *builder, enum image_role role, int width, int height,
                     enum sample_type type)
{
    struct graph *graph = builder->graph;
    graph->images[graph->image_count] = (struct image){
        .role = role,
        .size = {width, height},
        .type = type,
        .stride = round_up(((size_t)width + (size_t)2 * STRETCH) * type, RUN_BYTES),
        .producer = -1,
    };
    return graph->image_count++;
}

struct stage *stage_add(struct builder *builder, enum stage_kind kind, int width, int height,
                        int input, struct axis x, struct axis y)
{
    struct stage *stage = new_stage(builder, kind, width, height);
    const struct placement *source = &build_image(builder, input)->placement;
    stage_read(stage, input, x, y);
    for (int axis = 0; axis < 2; axis++) {
        const struct axis *map = &stage->inputs[0].axis[axis];
        double pitch = source->pitch[axis] * map->from / map->to;
        stage->placement.pitch[axis] = pitch;
        stage->placement.origin[axis] =
            source->origin[axis] + map->offset * source->pitch[axis] - map->first * pitch;
    }
    return stage;
}

struct stage *stage_over(struct builder *builder, enum stage_kind kind, int input, int halo_x,
                         int halo_y)
{
    const struct image *image = build_image(builder, input);
    return stage_add(builder, kind, image->size[0], image->size[1], input, axis_with_halo(halo_x),
                     axis_with_halo(halo_y));
}

void stage_read(struct stage *stage, int image, struct axis x, struct axis y)
{
    stage->inputs[stage->input_count++] = (struct stage_input){image, {x, y}};
}

void stage_use_scratch(struct stage *stage, int arrays, int element_bytes)
{
    stage->arrays = arrays;
    stage->element_bytes = element_bytes;
}

void stage_use_mask(struct builder *builder, struct stage *stage, unsigned channel)
{
    stage->level = builder->graph->level_count - 1;
    for (int axis = 0; axis < 2; axis++) {
        stage->mask_shift[axis] = channel_step(builder->picture.shape.format, channel, axis) - 1;
        stage->slack[axis] = builder->slack[axis];
    }
}

int stage_write_other(struct builder *builder, struct stage *stage, enum image_role role, int width,
                      int height, enum sample_type type)
{
    int index = new_image(builder, role, width, height, type);
    builder->graph->images[index].producer = (int)(stage - builder->graph->stages);
    builder->graph->images[index].placement = stage->placement;
    stage->outputs[stage->output_count++] = index;
    return index;
}

int stage_write(struct builder *builder, struct stage *stage, enum sample_type type)
{
    return stage_write_other(builder, stage, IMAGE_WORK, stage->size[0], stage->size[1], type);
}

int image_kept(struct builder *builder, int width, int height, enum sample_type type)
{
    return new_image(builder, IMAGE_KEPT, width, height, type);
}

static int with_data(struct builder *builder, int index)
{
    struct image *image = &builder->graph->images[index];
    image->data = allocate(image_bytes(image), 1, builder->error);
    return image->data ? index : NO_IMAGE;
}

int image_constant(struct builder *builder, int width, int height, enum sample_type type)
{
    return with_data(builder, image_kept(builder, width, height, type));
}

void *image_data(const struct builder *builder, int image, int row)
{
    return build_image(builder, image)->data + (size_t)row * build_image(builder, image)->stride;
}

static int image_filled(struct builder *builder, const struct image_shape *shape, unsigned channel,
                        float value, bool is_one_row)
{
    int steps[] = {channel_step(shape->format, channel, 0),
                   channel_step(shape->format, channel, 1)};
    int index = image_kept(builder, (int)divide_up(shape->width, steps[0]),
                           (int)divide_up(shape->height, steps[1]), shape->format->sample);
    struct image *image = &builder->graph->images[index];
    image->is_one_row = is_one_row;
    image->placement = build_image(builder, builder->picture.channel[0])->placement;
    image->placement.pitch[0] *= steps[0];
    image->placement.pitch[1] *= steps[1];
    if (with_data(builder, index) == NO_IMAGE)
        return NO_IMAGE;
    for (size_t at = 0; value != 0 && at < image_bytes(image) / image->type; at++)
        sample_store(image->data, at, image->type, value);
    return index;
}

int image_flat(struct builder *builder, const struct image_shape *shape, unsigned channel,
               float value)
{
    return image_filled(builder, shape, channel, value, true);
}

static void add_level(struct builder *builder, struct level level)
{
    struct graph *graph = builder->graph;
    const struct image_shape *shape = &builder->picture.shape;
    level.width = shape->width;
    level.height = shape->height;
    level.group_width = shape->format->group_width;
    level.group_height = shape->format->group_height;
    if (graph->level_count > 0) {
        const struct level *before = &graph->levels[graph->level_count - 1];
        /* A fold reads one word past a row. */
        level.offset =
            before->offset + round_up(bitmask_bytes(before->width, before->height) + 4, RUN_BYTES);
    }
    graph->levels[graph->level_count++] = level;
}

void picture_reshape(struct builder *builder, struct image_shape shape, struct axis x,
                     struct axis y)
{
    const struct image_shape before = builder->picture.shape;
    const struct format *format = shape.format;
    bool moves = x.from != x.to || y.from != y.to || shape.width != before.width ||
                 shape.height != before.height || x.first > 0 || y.first > 0;
    builder->picture.shape = shape;
    if (builder->is_background || (!moves && format->group_width <= before.format->group_width &&
                                   format->group_height <= before.format->group_height))
        return;
    add_level(builder, (struct level){.axis = {x, y}, .moves = moves});
    /* A pixel joins the mask for any part of it, and then its group; chroma may lag by another. */
    const struct placement *placement =
        &build_image(builder, builder->picture.channel[0])->placement;
    for (int axis = 0; axis < 2; axis++)
        builder->slack[axis] += placement->pitch[axis] * (format->model == MODEL_YUV ? 4 : 1);
}

void picture_fold(struct builder *builder, struct image_shape shape)
{
    builder->picture.shape = shape;
    add_level(builder, (struct level){.is_folded = true});
}

struct report *report_add(struct builder *builder, const struct op_class *op, const void *params,
                          size_t size)
{
    struct report *report = &builder->graph->reports[builder->graph->report_count++];
    *report = (struct report){
        .op = op, .shape = builder->picture.shape, .level = builder->graph->level_count - 1};
    text_copy(report->key, sizeof report->key, builder->name);
    memcpy(report->params, params, size);
    return report;
}

/* Starts the stage for one plane, and lists its channels, each once, in `channels`. */
static struct stage *plane_stage(struct builder *builder, enum stage_kind kind,
                                 const struct image_layout *layout, unsigned plane,
                                 unsigned *channels)
{
    const struct format *format = layout->shape.format;
    const struct plane_format *unit = &format->plane[plane];
    struct plane_args args = {layout->plane[plane], *unit, plane, format->sample};
    struct stage *stage =
        new_stage(builder, kind, (int)divide_up(layout->shape.width, unit->unit_width),
                  (int)layout->plane[plane].rows);
    for (unsigned place = 0; place < unit->unit_samples; place++) {
        unsigned view = 0;
        while (view < args.views && channels[view] != unit->channel[place])
            view++;
        args.view_of[place] = (uint8_t)view;
        channels[view] = unit->channel[place];
        if (view < args.views)
            args.doubled_view = (uint8_t)(view + 1);
        else
            args.views++;
    }
    stage->args.plane = args;
    /* An array for each view, and one for the packed row. */
    stage_use_scratch(stage, args.views + 1, unit->unit_samples * (int)format->sample);
    return stage;
}

void build_fetch(struct builder *builder, const struct image_layout *input)
{
    const struct format *format = input->shape.format;
    builder->picture.shape = input->shape;
    add_level(builder, (struct level){.is_folded = false});
    for (unsigned plane = 0; plane < format->planes; plane++) {
        unsigned channels[MAX_CHANNELS] = {0};
        struct stage *stage = plane_stage(builder, STAGE_fetch, input, plane, channels);
        stage->arrays = 1;
        stage->placement = (struct placement){
            .pitch = {format->plane[plane].unit_width, format->plane[plane].unit_height}};
        for (unsigned view = 0; view < stage->args.plane.views; view++) {
            int step = channel_step(format, channels[view], 0);
            int image = stage_write_other(builder, stage, IMAGE_WORK,
                                          (int)divide_up(input->shape.width, step), stage->size[1],
                                          format->sample);
            builder->graph->images[image].placement.pitch[0] = step;
            builder->picture.channel[channels[view]] = image;
        }
    }
}

bool build_store(struct builder *builder, const struct image_layout *output,
                 const struct picture *kept)
{
    const struct format *format = output->shape.format;
    enum outside outside = builder->graph->outside;
    struct color black = image_black(&output->shape);
    for (unsigned plane = 0; plane < format->planes; plane++) {
        unsigned channels[MAX_CHANNELS] = {0};
        struct stage *stage = plane_stage(builder, STAGE_store, output, plane, channels);
        unsigned views = stage->args.plane.views;
        for (unsigned index = 0; index < 2 * views; index++) {
            unsigned channel = channels[index < views ? index : index - views];
            int image = (index < views ? &builder->picture : kept)->channel[channel];
            if (index >= views && outside != OUTSIDE_KEEP)
                image = image_filled(builder, &output->shape, channel, black.channel[channel],
                                     outside == OUTSIDE_CLEAR);
            if (image == NO_IMAGE)
                return false;
            int samples = format->plane[plane].unit_width / channel_step(format, channel, 0);
            stage_read(stage, image, (struct axis){.from = samples, .to = 1}, SAME_GRID);
        }
        stage_use_mask(builder, stage, format->plane[plane].unit_width > 1);
        stage->placement = build_image(builder, builder->picture.channel[0])->placement;
        stage->args.plane.holds = outside == OUTSIDE_HOLD;
        stage->is_result = true;
    }
    return true;
}
