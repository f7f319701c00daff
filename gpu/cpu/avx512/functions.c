#include "gpu/cpu/avx512/lines.h"

static stage_function *between_bytes(const struct bound_stage *stage)
{
    const union stage_args *args = &stage->args;
    switch (stage->kind) {
    case STAGE_lookup:
        return avx512_lookup;
    case STAGE_matrix:
        return args->matrix.inputs == 3 ? avx512_matrix : NULL;
    case STAGE_demosaic:
        return avx512_demosaic;
    case STAGE_median3:
        return avx512_median3;
    default:
        return NULL;
    }
}

static stage_function *twin_of(const struct bound_stage *stage)
{
    const struct resample_args *resample = &stage->args.resample;
    const struct window_args *window = &stage->args.window;
    bool takes_bytes = stage->in[0].type == SAMPLE_U8;
    bool gives_bytes = stage->out[0].type == SAMPLE_U8;
    switch (stage->kind) {
    case STAGE_moments:
        return takes_bytes ? avx512_moments : NULL;
    case STAGE_histogram:
        return takes_bytes ? avx512_histogram : NULL;
    case STAGE_resample_x:
        return takes_bytes && stage->out[0].type == SAMPLE_F32 && resample->taps == 2 &&
                       resample->end - resample->first >= stage->in[0].width
                   ? avx512_resample_x
                   : NULL;
    case STAGE_resample_y:
        return stage->in[0].type == SAMPLE_F32 && gives_bytes && resample->taps == 2
                   ? avx512_resample_y
                   : NULL;
    case STAGE_box:
        if (!gives_bytes || window->result != BOX_MEAN)
            return NULL;
        if (takes_bytes)
            return window->area == 9 ? avx512_box3 : NULL;
        return window->greatest_sum > UINT16_MAX ? avx512_wide_box : NULL;
    default:
        return takes_bytes && gives_bytes ? between_bytes(stage) : NULL;
    }
}

const struct avx512_functions *avx512_functions(void)
{
    static const struct avx512_functions functions = {twin_of, avx512_shuffle_init, avx512_unpack,
                                                      avx512_store, avx512_look_up};
    /* Every processor with VBMI has the rest. */
    return __builtin_cpu_supports("avx512vbmi") ? &functions : NULL;
}
