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

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameter is a type. */
#define CHOOSE(Type)                                                \
    for (int x = 0; x < count; x += STRETCH) {                      \
        const uint32_t bits = mask_bits(mask, first + x, shift_x);  \
        Type *to = (Type *)chosen + x;                              \
        const Type *inside = (const Type *)results + x;             \
        Type *outside = (Type *)background + x;                     \
        if (PIECE > 1 && bits == UINT32_MAX) {                      \
            EACH (at, STRETCH)                                      \
                to[at] = inside[at];                                \
        } else if (PIECE > 1 && count - x >= STRETCH) {             \
            const struct flags flags = flags_of(bits);              \
            EACH (at, STRETCH) {                                    \
                Type values[] = {outside[at], inside[at]};          \
                to[at] = IS_SET(flags, at) ? values[1] : values[0]; \
            }                                                       \
        } else {                                                    \
            EACH (at, LOWER(count - x, STRETCH))                    \
                to[at] = bits >> at & 1 ? inside[at] : outside[at]; \
        }                                                           \
        if (holds && bits)                                          \
            EACH (at, LOWER(count - x, STRETCH))                    \
                outside[at] = to[at];                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The results inside the mask, and the background outside it. The stage's first inputs are the
 * former, and as many more the latter. */
PORTABLE void choose_row(const struct work *work, int view, int y, uint8_t *chosen)
{
    const struct plane_args *plane = &work->stage->args.plane;
    const uint32_t *mask = mask_row(work, y);
    int step = view_step(plane, view);
    int first = work->left * step;
    int count = plane_units(work) * step;
    uint32_t shift_x = step == 2 ? 0 : work->stage->mask.shift_x;
    const uint8_t *results = view_at(&work->stage->in[view], first, y);
    uint8_t *background = view_at(&work->stage->in[plane->views + view], first, y);
    bool holds = plane->holds;
    if (plane->type == SAMPLE_U8) {
        CHOOSE(uint8_t)
    } else if (plane->type == SAMPLE_U16) {
        CHOOSE(uint16_t)
    } else {
        CHOOSE(uint32_t)
    }
    /* At an odd width, the last unit of 4:2:2 has a sample that no stage makes. */
    if (first + count > work->stage->in[view].width) {
        row_sync();
        EACH (once, 1)
            chosen[count - 1] = chosen[count - 2];
    }
}

/* Uses a scratch array for each view. */
PORTABLE void pack_row(const struct work *work, int y, uint8_t *packed)
{
    const struct plane_args *plane = &work->stage->args.plane;
    uint8_t *rows[MAX_CHANNELS];
    UNROLL
    for (int view = 0; view < MAX_CHANNELS; view++)
        rows[view] = (uint8_t *)scratch_array(work, view);
    for (int view = 0; view < plane->views; view++)
        choose_row(work, view, y,
                   plane->views == 1 ? packed : (uint8_t *)scratch_array(work, view));
    row_sync();
    if (plane->views > 1)
        weave_row(plane, packed, rows, plane_units(work), true);
}
