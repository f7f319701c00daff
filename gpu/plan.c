#include "gpu/plan.h"

#include "gpu/ops/op.h"

static void lay_out_strips(struct point_pass *pass, const struct image_layout *layout)
{
    const struct format *format = layout->shape.format;
    pass->band_height = format->group_height;
    pass->bands = divide_up(layout->shape.height, format->group_height);
    for (uint32_t plane = 0; plane < format->planes; plane++) {
        uint32_t row_step = format->group_height / format->plane[plane].unit_height;
        for (uint32_t row = 0; row < row_step; row++)
            pass->strips[pass->strip_count++] = (struct strip){
                .plane = plane,
                .first_row = row,
                .row_step = row_step,
                .bands = divide_up(layout->plane[plane].rows - row, row_step),
                .unit = format->plane[plane],
            };
    }
}

static bool lower_ops(struct point_pass *pass, const struct plan_request *request,
                      struct error *error)
{
    for (size_t index = 0; index < request->ops.count; index++) {
        const struct item *item = &request->ops.at[index];
        const struct op_class *op = (const struct op_class *)item->kind;
        if (!((const struct element *)item->common)->enabled)
            continue;
        if (op->kind.traits & OP_IGNORES_INPUT) {
            pass->step_count = 0;
            pass->reads_input = request->outside == OUTSIDE_KEEP;
        }
        struct point_step *step = &pass->steps[pass->step_count++];
        if (!op->lower(item->params, &request->input->shape, step, error)) {
            error_within_index(error, index);
            return false;
        }
    }
    return true;
}

bool plan_make(struct plan *plan, const struct plan_request *request, struct error *error)
{
    const struct image_shape *shape = &request->input->shape;
    *plan = (struct plan){
        .input = *request->input,
        .output = image_layout_aligned(*shape),
        .cover = request->cover,
        .point = {.sample = shape->format->sample,
                  .full_scale = shape->format->full_scale,
                  .outside = request->outside,
                  .reads_input = true,
                  .black = image_black(shape)},
    };
    lay_out_strips(&plan->point, &plan->input);
    return lower_ops(&plan->point, request, error);
}

void plan_fit_mask(const struct plan *plan, struct bitmask *mask)
{
    const struct format *format = plan->output.shape.format;
    bitmask_widen(mask, format->group_width, format->group_height);
}
