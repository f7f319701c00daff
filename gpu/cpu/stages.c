/* The stages, compiled for the host. */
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

void stage_run(const struct work *work)
{
#define RUN_CASE(name)    \
    case STAGE_##name:    \
        run_##name(work); \
        break;

    switch (work->stage->kind) {
        ROW_STAGES(RUN_CASE)
        TILE_STAGES(RUN_CASE)
    default:
        break;
    }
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

VECTORISED void stage_pack(const struct work *work, int y, uint8_t *packed)
{
    pack_row(work, y, packed);
}
