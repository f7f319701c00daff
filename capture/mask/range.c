#include <math.h>
#include <stdlib.h>

#include "capture/mask/luma.h"
#include "capture/mask/step.h"
#include "core/pack.h"
#include "core/sample.h"

struct range_params {
    double min;
    double max;
};

static const struct param params[] = {
    {"min", PARAM_NUMBER, offsetof(struct range_params, min), "The lowest value that is set", -1e30,
     1e30, .preset = -INFINITY, .unset = "no limit"},
    {"max", PARAM_NUMBER, offsetof(struct range_params, max), "The highest", -1e30, 1e30,
     .preset = INFINITY, .unset = "no limit"},
    {NULL},
};

/* For integer samples these are whole, and within the format's values. */
struct bounds {
    float low;
    float high;
};

struct range {
    struct luma_reader reader;
    struct bounds bounds;
};

static bool check(const void *own, struct error *error)
{
    const struct range_params *range = own;
    return range->min <= range->max ||
           fail_at(error, "min", "is %g, above max, %g", range->min, range->max);
}

static void destroy(void *state)
{
    luma_reader_finish(&((struct range *)state)->reader);
    free(state);
}

static void *create(const struct step_setup *setup, struct error *error)
{
    const struct range_params *own = setup->params;
    const struct format *format = setup->shape->format;
    struct bounds bounds = {(float)own->min, (float)own->max};
    if (format->sample != SAMPLE_F32) {
        bounds.low = (float)fmax(ceil(own->min), 0);
        bounds.high = (float)fmin(floor(own->max), format->full_scale);
    }
    if (bounds.low > bounds.high) {
        error_set(error, EINVAL, "no value of %s, a whole number from 0 to %g, is in this range",
                  format->name, format->full_scale);
        return NULL;
    }
    struct range *range = allocate(1, sizeof *range, error);
    if (!range)
        return NULL;
    range->bounds = bounds;
    if (luma_reader_init(&range->reader, setup->shape, error))
        return range;
    destroy(range);
    return NULL;
}

/* Integers are compared at their own width, which fits the most of them in a vector. */
PORTABLE uint64_t test_word(const uint8_t *luma, size_t count, struct bounds bounds,
                            enum sample_type type)
{
    uint8_t flags[64] = {0};
    uint16_t low = type == SAMPLE_F32 ? 0 : (uint16_t)bounds.low;
    uint16_t span = type == SAMPLE_F32 ? 0 : (uint16_t)(bounds.high - bounds.low);
    for (size_t x = 0; x < count; x++) {
        bool inside;
        if (type == SAMPLE_U8) {
            inside = (uint8_t)(luma[x] - low) <= (uint8_t)span;
        } else if (type == SAMPLE_U16) {
            uint16_t value;
            memcpy(&value, luma + x * sizeof value, sizeof value);
            inside = (uint16_t)(value - low) <= span;
        } else {
            float value = sample_load(luma, x, type);
            inside = (value >= bounds.low) & (value <= bounds.high);
        }
        flags[x] = inside ? 0xff : 0;
    }
    return pack_flags(flags);
}

PORTABLE void test_row(uint64_t *row, const struct bitmask *mask, struct luma_row luma,
                       struct bounds bounds, enum sample_type type)
{
    size_t whole = mask->width / 64;
    for (size_t word = 0; word < whole; word++) {
        luma_fetch(luma.coming + word * 64 * type, 64 * type);
        row[word] = test_word(luma.samples + word * 64 * type, 64, bounds, type);
    }
    for (size_t word = whole; word < mask->stride; word++)
        row[word] = word == whole
                        ? test_word(luma.samples + word * 64 * type, mask->width % 64, bounds, type)
                        : 0;
}

VECTORISED static void run(void *state, const struct mask_input *input, struct traced_mask canvas)
{
    struct range *range = state;
    const struct bitmask *mask = &canvas.mask;
    enum sample_type type = input->image.layout->shape.format->sample;
    for (uint32_t y = 0; y < mask->height; y++) {
        struct luma_row luma = luma_read(&range->reader, &input->image, y, 1);
        if (type == SAMPLE_U8)
            test_row(bitmask_row(mask, y), mask, luma, range->bounds, SAMPLE_U8);
        else if (type == SAMPLE_U16)
            test_row(bitmask_row(mask, y), mask, luma, range->bounds, SAMPLE_U16);
        else
            test_row(bitmask_row(mask, y), mask, luma, range->bounds, SAMPLE_F32);
    }
    outline_trace(canvas.outline, mask);
}

const struct step_class range_step = {
    {"range", "Pixels whose value, luma or magnitude lies in a range, in the format's own values.",
     params, sizeof(struct range_params), STEP_DRAWS | STEP_VARIES, check},
    .create = create,
    .destroy = destroy,
    .run = run,
};
