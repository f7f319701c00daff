/* Between a row of a frame's plane and planar images. Only this knows how formats interleave. */
#pragma once

#include "gpu/stages/crew.h"

/* The tile's units, less those past the row's end. */
PORTABLE int plane_units(const struct work *work)
{
    const struct plane_args *plane = &work->stage->args.plane;
    int row_units = plane->layout.row_bytes / (plane->unit.unit_samples * plane->type);
    return LOWER(work->right, row_units) - work->left;
}

/* Of the tile, within a row of the plane. */
PORTABLE size_t tile_first_byte(const struct work *work)
{
    const struct plane_args *plane = &work->stage->args.plane;
    return (size_t)work->left * plane->unit.unit_samples * plane->type;
}

PORTABLE size_t row_offset(const struct work *work, int y)
{
    const struct plane_args *plane = &work->stage->args.plane;
    return plane->layout.offset + (size_t)y * plane->layout.stride + tile_first_byte(work);
}

PORTABLE int tile_row_bytes(const struct work *work)
{
    return plane_units(work) * work->stage->args.plane.unit.unit_samples *
           work->stage->args.plane.type;
}

/* How many samples a view has in each unit. */
PORTABLE int view_step(const struct plane_args *plane, int view)
{
    return plane->doubled_view == view + 1 ? 2 : 1;
}

/* Where each sample of a unit lies in its view's row. */
struct weave {
    uint8_t *rows[MAX_CHANNELS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameter is a type. */
#define WEAVE_SAMPLE(Type, place, samples, step)                     \
    if ((place) < (samples)) {                                       \
        Type *woven = &((Type *)packed)[unit * (samples) + (place)]; \
        Type *apart = &((Type *)weave.rows[place])[unit * (step)];   \
        *(packs ? woven : apart) = *(packs ? apart : woven);         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WEAVE(Type, samples, even_step, odd_step) \
    EACH (unit, units) {                          \
        WEAVE_SAMPLE(Type, 0, samples, even_step) \
        WEAVE_SAMPLE(Type, 1, samples, odd_step)  \
        WEAVE_SAMPLE(Type, 2, samples, even_step) \
        WEAVE_SAMPLE(Type, 3, samples, odd_step)  \
    }

/* A float that a camera's stride may leave anywhere. */
#ifdef __CUDACC__
typedef uint32_t loose_word;
#else
typedef uint32_t loose_word __attribute__((aligned(1), may_alias));
#endif

/* Each arrangement has a loop of its own, with constant steps. `rows` are by view. */
PORTABLE void weave_row(const struct plane_args *plane, uint8_t *packed, uint8_t *const *rows,
                        int units, bool packs)
{
    struct weave weave;
    UNROLL
    for (int place = 0; place < MAX_CHANNELS; place++) {
        int view = plane->view_of[place];
        weave.rows[place] = view == 0   ? rows[0]
                            : view == 1 ? rows[1]
                            : view == 2 ? rows[2]
                                        : rows[3];
    }
    if (plane->type == SAMPLE_F32) {
        WEAVE(loose_word, 2, 1, 1)
    } else if (plane->unit.unit_samples == 2) {
        WEAVE(uint8_t, 2, 1, 1)
    } else if (plane->unit.unit_samples == 3) {
        WEAVE(uint8_t, 3, 1, 1)
    } else if (plane->views == 4) {
        WEAVE(uint8_t, 4, 1, 1)
    } else if (plane->unit.channel[0] == 0) {
        weave.rows[2] = weave.rows[0] + 1;
        WEAVE(uint8_t, 4, 2, 1)
    } else {
        weave.rows[3] = weave.rows[1] + 1;
        WEAVE(uint8_t, 4, 1, 2)
    }
}

/* For a plane that interleaves; the engines copy the others. */
PORTABLE void unpack_row(const struct work *work, int y, const uint8_t *packed)
{
    const struct plane_args *plane = &work->stage->args.plane;
    uint8_t *rows[MAX_CHANNELS];
    UNROLL
    for (int view = 0; view < MAX_CHANNELS; view++)
        rows[view] = view < plane->views
                         ? view_at(&work->stage->out[view], work->left * view_step(plane, view), y)
                         : NULL;
    weave_row(plane, (uint8_t *)packed, rows, plane_units(work), false);
}

/* A store shows the results inside the mask, and the background outside it. Its first inputs are
 * the former, and as many more the latter. This is one view's part of a row. */
struct choice {
    const uint32_t *mask;
    uint32_t shift_x;
    int first;
    int count;
    const uint8_t *results;
    uint8_t *background;
};

PORTABLE struct choice choice_of(const struct work *work, int view, int y)
{
    const struct plane_args *plane = &work->stage->args.plane;
    const int step = view_step(plane, view);
    struct choice choice = {
        mask_row(work, y),
        step == 2 ? 0 : work->stage->mask.shift_x,
        work->left * step,
        plane_units(work) * step,
        view_at(&work->stage->in[view], work->left * step, y),
        view_at(&work->stage->in[plane->views + view], work->left * step, y),
    };
    return choice;
}

/* Where a view's samples are to be chosen into. */
PORTABLE uint8_t *chosen_row(const struct work *work, int view, uint8_t *packed)
{
    return work->stage->args.plane.views == 1 ? packed : (uint8_t *)scratch_array(work, view);
}

/* At an odd width, the last unit of 4:2:2 has a luma that no stage makes. It repeats the other. */
PORTABLE void complete_last_unit(const struct work *work, uint8_t *packed)
{
    const struct plane_args *plane = &work->stage->args.plane;
    const int units = plane_units(work);
    if (!plane->doubled_view ||
        2 * (work->left + units) <= work->stage->in[plane->doubled_view - 1].width)
        return;
    uint8_t *luma = packed + (size_t)(units - 1) * 4 + (plane->unit.channel[0] != 0);
    row_sync();
    EACH (once, 1)
        luma[2] = luma[0];
}

/* After every view has been chosen. */
PORTABLE void weave_chosen(const struct work *work, uint8_t *packed)
{
    const struct plane_args *plane = &work->stage->args.plane;
    uint8_t *rows[MAX_CHANNELS];
    UNROLL
    for (int view = 0; view < MAX_CHANNELS; view++)
        rows[view] = (uint8_t *)scratch_array(work, view);
    row_sync();
    if (plane->views > 1)
        weave_row(plane, packed, rows, plane_units(work), true);
    complete_last_unit(work, packed);
}
