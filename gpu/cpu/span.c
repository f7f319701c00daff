#include "gpu/cpu/span.h"

#include "core/sample.h"

void span_step_init(struct span_step *spread, const struct point_step *step,
                    const struct plane_format *unit)
{
    for (size_t index = 0; index < SPAN_SAMPLES; index++) {
        unsigned channel = unit->channel[index % unit->unit_samples];
        spread->a[index] = step->a.channel[channel];
        spread->b[index] = step->b.channel[channel];
        spread->c[index] = step->c.channel[channel];
        spread->d[index] = step->d.channel[channel];
    }
}

#define APPLY_CASE(name)                                                                \
    case POINT_##name:                                                                  \
        for (size_t index = 0; index < count; index++) {                                \
            float value = name##_apply(sample_load(from, index, type), step->a[index],  \
                                       step->b[index], step->c[index], step->d[index]); \
            sample_store(to, index, type, sample_quantise(value, type, full_scale));    \
        }                                                                               \
        break;

PORTABLE void apply(enum point_code code, const struct span_step *restrict step,
                    const uint8_t *restrict from, uint8_t *restrict to, size_t count,
                    enum sample_type type, float full_scale)
{
    switch (code) {
        POINT_OPS(APPLY_CASE)
    }
}

/* Results are rounded after each op, so they can pass from one to the next as samples. */
VECTORISED void span_run(const struct point_pass *pass, const struct span_step *steps,
                         const uint8_t *input, uint8_t *output, size_t count)
{
    static const uint8_t nothing[SPAN_SAMPLES * sizeof(float)];
    _Alignas(64) uint8_t between[2][SPAN_SAMPLES * sizeof(float)];
    const uint8_t *from = input ? input : nothing;
    if (pass->step_count == 0)
        memcpy(output, from, count * pass->sample);
    for (uint32_t index = 0; index < pass->step_count; index++) {
        uint8_t *to = index + 1 == pass->step_count ? output : between[index % 2];
        enum point_code code = pass->steps[index].code;
        if (pass->sample == SAMPLE_U8)
            apply(code, &steps[index], from, to, count, SAMPLE_U8, pass->full_scale);
        else if (pass->sample == SAMPLE_U16)
            apply(code, &steps[index], from, to, count, SAMPLE_U16, pass->full_scale);
        else
            apply(code, &steps[index], from, to, count, SAMPLE_F32, pass->full_scale);
        from = to;
    }
}
