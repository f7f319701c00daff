#include "capture/mask/motion_light.h"

#include <math.h>
#include <string.h>

/* With fewer probes, one object could pass for the whole scene. */
#define FEWEST_TO_FIT 24

/* A frame that needs a greater gain, either way, is blank or shows something else. */
#define GREATEST_GAIN 8.0f

#define DEVIATIONS_PER_MEDIAN 1.4826f

/* The median of the values' magnitudes, to within 0.4%. Those order as their bits do, so
 * it is found a bit at a time by counting, which vectorises and never mispredicts. */
VECTORISED static float median_magnitude(const float *values, size_t count)
{
    int32_t median = 0;
    for (int32_t bit = 1 << 30; bit >= 1 << 15; bit >>= 1) {
        uint32_t below = 0;
        for (size_t index = 0; index < count; index++) {
            int32_t bits;
            memcpy(&bits, &values[index], sizeof bits);
            below += (bits & INT32_MAX) < (median | bit);
        }
        median |= below <= (count - 1) / 2 ? bit : 0;
    }
    float magnitude;
    memcpy(&magnitude, &median, sizeof magnitude);
    return magnitude;
}

static bool is_clipped(const struct probes *probes, size_t index)
{
    return probes->seen[index] == probes->darkest || probes->seen[index] == probes->brightest;
}

/* Clipped areas and black borders have no noise and do not follow the light. They stay only when
 * there is little else, as in a drawn picture. */
static void drop_clipped(struct probes *probes)
{
    size_t clipped = 0;
    for (size_t index = 0; index < probes->count; index++)
        clipped += is_clipped(probes, index);
    if (probes->count - clipped < MAX(probes->count / 5, FEWEST_TO_FIT))
        return;
    size_t kept = 0;
    for (size_t index = 0; index < probes->count; index++) {
        bool keeps = !is_clipped(probes, index);
        probes->seen[kept] = probes->seen[index];
        probes->expected[kept] = probes->expected[index];
        probes->seen_step[kept] = probes->seen_step[index];
        probes->expected_step[kept] = probes->expected_step[index];
        kept += keeps;
    }
    probes->count = kept;
}

static float measure_contrast(const struct probes *probes)
{
    float distances[MAX_PROBES / 2];
    size_t pairs = probes->count / 2;
    for (size_t index = 0; index < pairs; index++)
        distances[index] = probes->expected[index] - probes->expected[index + pairs];
    return pairs > 0 ? median_magnitude(distances, pairs) : 0;
}

void probes_gather(struct probes *probes, const struct cell_grid *grid, const float *background,
                   const struct bitmask *busy, const struct cover *cover)
{
    /* Rows go evenly and columns by the golden ratio, which no pattern in a scene lines up with. */
    const uint32_t golden_turn = 0x9e3779b9;
    uint32_t tries = MIN(MAX_PROBES, grid->columns * grid->rows);
    uint64_t row_step = ((uint64_t)grid->rows << 32) / tries;
    size_t count = 0;
    float darkest = INFINITY;
    float brightest = -INFINITY;
    for (uint32_t index = 0; index < tries; index++) {
        uint32_t column = (uint64_t)(index * golden_turn) * grid->columns >> 32;
        uint32_t row = (index * row_step + row_step / 2) >> 32;
        size_t cell = (size_t)row * grid->stride + column;
        size_t neighbour = column > 0 ? cell - 1 : cell + (grid->columns > 1);
        float seen = grid->values[cell];
        probes->seen[count] = seen;
        probes->expected[count] = background[cell];
        probes->seen_step[count] = grid->values[neighbour] - seen;
        probes->expected_step[count] = background[neighbour] - background[cell];
        if (isnan(probes->seen_step[count] - probes->expected_step[count]) ||
            bitmask_get(busy, column, row) || (cover && cell_is_hidden(grid, cover, column, row)))
            continue;
        count++;
        darkest = MIN(darkest, seen);
        brightest = MAX(brightest, seen);
    }
    probes->count = count;
    probes->darkest = darkest;
    probes->brightest = brightest;
    drop_clipped(probes);
    probes->contrast = measure_contrast(probes);
}

PORTABLE float residual(const struct probes *probes, size_t index, struct lighting lighting)
{
    return probes->seen[index] - lighting_apply(lighting, probes->expected[index]);
}

float probes_noise(const struct probes *probes, struct lighting lighting)
{
    float steps[MAX_PROBES];
    for (size_t index = 0; index < probes->count; index++)
        steps[index] = probes->seen_step[index] - lighting.gain * probes->expected_step[index];
    return DEVIATIONS_PER_MEDIAN * (float)M_SQRT1_2 * median_magnitude(steps, probes->count);
}

float probes_misfit(const struct probes *probes, struct lighting lighting)
{
    float residuals[MAX_PROBES];
    for (size_t index = 0; index < probes->count; index++)
        residuals[index] = residual(probes, index, lighting);
    return median_magnitude(residuals, probes->count);
}

float probes_shift(const struct probes *probes, struct lighting lighting)
{
    float shifts[MAX_PROBES];
    for (size_t index = 0; index < probes->count; index++)
        shifts[index] = lighting_apply(lighting, probes->expected[index]) - probes->expected[index];
    return median_magnitude(shifts, probes->count);
}

static size_t count_explained(const struct probes *probes, struct lighting lighting, float within)
{
    uint32_t explained = 0;
    for (size_t index = 0; index < probes->count; index++)
        explained += fabsf(residual(probes, index, lighting)) <= within;
    return explained;
}

static struct lighting median_gain(const struct probes *probes, float black)
{
    float gains[MAX_PROBES];
    for (size_t index = 0; index < probes->count; index++) {
        float above_black = probes->expected[index] - black;
        gains[index] = above_black != 0 ? (probes->seen[index] - black) / above_black : 1;
    }
    float gain = median_magnitude(gains, probes->count);
    return (struct lighting){gain, black * (1 - gain)};
}

/* Least squares over the probes that the guess roughly fits, for a camera's tone curve and black
 * level. A scene with no more contrast than `threshold` says little of the gain, and keeps it. */
static struct lighting refine(const struct probes *probes, struct lighting guess, float threshold)
{
    float within = 3 * probes_misfit(probes, guess);
    double count = 0;
    double levels = 0;
    double errors = 0;
    double squares = 0;
    double products = 0;
    for (size_t index = 0; index < probes->count; index++) {
        double level = probes->expected[index];
        double error = residual(probes, index, guess);
        if (fabs(error) > within)
            continue;
        count++;
        levels += level;
        errors += error;
        squares += level * level;
        products += level * error;
    }
    double variation = squares - levels * levels / count + count * threshold * threshold;
    double slope = variation > 0 ? (products - levels * errors / count) / variation : 0;
    return (struct lighting){(float)(guess.gain + slope),
                             (float)(guess.offset + (errors - slope * levels) / count)};
}

bool probes_fit_lighting(const struct probes *probes, float black, float threshold,
                         struct lighting *lighting)
{
    size_t margin = probes->count / 8;
    size_t to_beat = count_explained(probes, SAME_LIGHTING, threshold / 2) + margin;
    if (probes->count < FEWEST_TO_FIT || to_beat >= probes->count)
        return false;
    struct lighting fit = median_gain(probes, black);
    for (int round = 0; round < 2; round++)
        fit = refine(probes, fit, threshold);
    if (!(fit.gain >= 1 / GREATEST_GAIN && fit.gain <= GREATEST_GAIN) ||
        count_explained(probes, fit, threshold / 2) <= to_beat)
        return false;
    *lighting = fit;
    return true;
}
