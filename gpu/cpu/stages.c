#include "gpu/cpu/stages.h"

#include "gpu/stages/all.h"

#define RUN_ROWS(name)                                         \
    VECTORISED static void run_##name(const struct work *work) \
    {                                                          \
        for (int y = work->top; y < work->bottom; y++)         \
            name##_row(work, y);                               \
    }

#define RUN_TILE(name)                                         \
    VECTORISED static void run_##name(const struct work *work) \
    {                                                          \
        name##_tile(work);                                     \
    }

ROW_STAGES(RUN_ROWS)
TILE_STAGES(RUN_TILE)

stage_function *stage_function_for(enum stage_kind kind)
{
#define FUNCTION(name) [STAGE_##name] = run_##name,
    static stage_function *const functions[] = {ROW_STAGES(FUNCTION) TILE_STAGES(FUNCTION)};
    return functions[kind];
}

VECTORISED void stage_unpack(const struct work *work, int y, const uint8_t *packed)
{
    const struct plane_args *plane = &work->stage->args.plane;
    if (plane->views > 1)
        unpack_row(work, y, packed);
    else
        memcpy(view_at(&work->stage->out[0], work->left, y), packed,
               (size_t)plane_units(work) * plane->type);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameter is a type. */
#define CHOOSE(Type)                                                                    \
    for (int x = 0; x < choice.count; x += STRETCH) {                                   \
        const uint32_t bits = mask_bits(choice.mask, choice.first + x, choice.shift_x); \
        Type *to = (Type *)chosen + x;                                                  \
        const Type *inside = (const Type *)choice.results + x;                          \
        Type *outside = (Type *)choice.background + x;                                  \
        if (bits == UINT32_MAX) {                                                       \
            EACH (at, STRETCH)                                                          \
                to[at] = inside[at];                                                    \
        } else if (choice.count - x >= STRETCH) {                                       \
            const struct flags flags = flags_of(bits);                                  \
            EACH (at, STRETCH) {                                                        \
                Type values[] = {outside[at], inside[at]};                              \
                to[at] = IS_SET(flags, at) ? values[1] : values[0];                     \
            }                                                                           \
        } else {                                                                        \
            EACH (at, choice.count - x)                                                 \
                to[at] = bits >> at & 1 ? inside[at] : outside[at];                     \
        }                                                                               \
        if (plane.holds && bits)                                                        \
            EACH (at, LOWER(choice.count - x, STRETCH))                                 \
                outside[at] = to[at];                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

VECTORISED void stage_pack(const struct work *work, int y, uint8_t *packed)
{
    const struct plane_args plane = work->stage->args.plane;
    for (int view = 0; view < plane.views; view++) {
        const struct choice choice = choice_of(work, view, y);
        uint8_t *chosen = chosen_row(work, view, packed);
        if (plane.type == SAMPLE_U8) {
            CHOOSE(uint8_t)
        } else if (plane.type == SAMPLE_U16) {
            CHOOSE(uint16_t)
        } else {
            CHOOSE(uint32_t)
        }
    }
    weave_chosen(work, packed);
}
