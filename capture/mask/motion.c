/* The `motion` step: its parameters, its clock, its threshold, and the order of a frame's work. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/mask/motion_regions.h"
#include "capture/mask/step.h"

#define BACKGROUND_SECONDS 0.5 /* short enough to follow a cloud */
#define UNREST_SECONDS 2.0
#define NOISE_SECONDS 0.3
#define SETTLE_SECONDS 0.2 /* before a still region is judged, and between judgements */

/* Once the background is a mean of some frames, a row need not learn from every one. */
#define FIRST_LESSONS 8
#define LESSON_SECONDS 0.125
#define MAX_TURNS 4

#define THRESHOLD_PER_NOISE 4.0f
#define THRESHOLD_PER_UNREST 4.5f

/* Light that shifts unevenly over most of the view raises the threshold, up to a point. */
#define THRESHOLD_PER_MISFIT 5.0f
#define GREATEST_RAISE 3.0f

/* A clean picture still has rounding and compression to ignore. */
#define THRESHOLD_PER_CONTRAST 0.06f
#define LEAST_INTEGER_THRESHOLD 5.0f
#define LEAST_RELATIVE_THRESHOLD 1e-4f

/* Shares of all cells. */
#define NOTABLE_LIGHT_SHARE 0.02
#define NEW_VIEW_BUSY_SHARE 0.75
#define NEW_VIEW_STILL_SHARE 0.5

/* Gaps are filled from both sides, as far as the frame's shorter side divided by this. */
#define GAP_REACH_DIVISOR 45
#define LEAST_GAP_REACH_CELLS 2

struct motion_params {
    double threshold;
    double hold_seconds;
    int cell;
};

static const struct param params[] = {
    {"threshold", PARAM_NUMBER, offsetof(struct motion_params, threshold),
     "The change of brightness to ignore, in the format's own values", 0, 1e30, .preset = -1,
     .unset = "from the measured noise"},
    {"hold_seconds", PARAM_NUMBER, offsetof(struct motion_params, hold_seconds),
     "How long something may keep still before it becomes background", 0, 86400, .preset = 10},
    {"cell", PARAM_INTEGER, offsetof(struct motion_params, cell),
     "The side of the squares that are compared, in pixels: 4, 8 or 16", LEAST_CELL_SIDE, 16,
     .unset = "8, or 4 in frames up to 1280x720"},
    {NULL},
};

struct motion {
    struct motion_params params;
    char name[NAME_SIZE];
    float black;
    float least_threshold;

    struct cell_grid grid;
    struct motion_model model;
    struct region_finder regions;
    struct bitmask busy; /* the changed cells, with their gaps filled */
    void *grow;
    void *shrink;

    uint64_t frames_seen;
    uint64_t last_sequence;
    uint32_t frames_since_review;
    bool knows_noise;
    float noise;
    float misfit;
    float threshold; /* in steady light */
};

struct findings {
    bool lighting_change;
    float gain;
};

static bool check(const void *own, struct error *error)
{
    int cell = ((const struct motion_params *)own)->cell;
    return (cell & (cell - 1)) == 0 || fail_at(error, "cell", "is %d; it must be 4, 8 or 16", cell);
}

static void destroy(void *state)
{
    struct motion *motion = state;
    if (motion->grow)
        grow_step.destroy(motion->grow);
    if (motion->shrink)
        shrink_step.destroy(motion->shrink);
    bitmask_finish(&motion->busy);
    region_finder_finish(&motion->regions);
    model_finish(&motion->model);
    cell_grid_finish(&motion->grid);
    free(motion);
}

/* Growing and then shrinking fills the parts of a thing that match what lies behind them. */
static bool create_gap_filler(struct motion *motion, struct error *error)
{
    struct image_shape cells = {.width = motion->grid.columns, .height = motion->grid.rows};
    int reach = (int)MAX(MIN(cells.width, cells.height) / GAP_REACH_DIVISOR, LEAST_GAP_REACH_CELLS);
    struct step_setup setup = {&reach, "", &cells};
    motion->grow = grow_step.create(&setup, error);
    motion->shrink = shrink_step.create(&setup, error);
    return motion->grow && motion->shrink &&
           bitmask_init(&motion->busy, cells.width, cells.height, error);
}

static void *create(const struct step_setup *setup, struct error *error)
{
    const struct image_shape *shape = setup->shape;
    struct motion *motion = allocate(1, sizeof *motion, error);
    if (!motion)
        return NULL;
    motion->params = *(const struct motion_params *)setup->params;
    if (motion->params.cell == 0)
        motion->params.cell = shape->width * shape->height <= 1280 * 720 ? 4 : 8;
    snprintf(motion->name, sizeof motion->name, "%s",
             setup->name[0] ? setup->name : motion_step.kind.name);
    motion->black = image_black(shape).channel[0];
    motion->least_threshold = shape->format->sample == SAMPLE_F32 ? 0 : LEAST_INTEGER_THRESHOLD;
    if (cell_grid_init(&motion->grid, shape, (uint32_t)motion->params.cell, error) &&
        model_init(&motion->model, &motion->grid, error) &&
        region_finder_init(&motion->regions, &motion->grid, error) &&
        create_gap_filler(motion, error))
        return motion;
    destroy(motion);
    return NULL;
}

/* At least one, and few enough that two such counts add up safely. */
static uint32_t whole_frames(double frames)
{
    return (uint32_t)fmin(fmax(round(frames), 1), INT32_MAX);
}

/* The weight of one more sample in a running mean, which starts out as a plain mean. */
static float learning_rate(const struct motion *motion, double elapsed, double memory_seconds)
{
    return (float)fmax(-expm1(-elapsed / memory_seconds), 1 / (double)(motion->frames_seen + 1));
}

static uint32_t learning_turns(const struct motion *motion, double elapsed)
{
    if (motion->frames_seen < FIRST_LESSONS)
        return 1;
    return MIN(whole_frames(LESSON_SECONDS / elapsed), MAX_TURNS);
}

static float automatic_threshold(const struct motion *motion, const struct probes *probes)
{
    float level = MAX(fabsf(probes->darkest), fabsf(probes->brightest));
    float least = MAX(motion->least_threshold, LEAST_RELATIVE_THRESHOLD * level);
    least = MAX(least, THRESHOLD_PER_CONTRAST * probes->contrast);
    return MAX(least, THRESHOLD_PER_NOISE * motion->noise);
}

/* Noise is believed at once when it rises, but only so far in one frame: the rise may be something
 * large coming into view. */
static void track_noise(struct motion *motion, float measured, double elapsed)
{
    if (!motion->knows_noise)
        motion->noise = measured;
    else if (measured > motion->noise)
        motion->noise = MIN(measured, 1.4f * motion->threshold / THRESHOLD_PER_NOISE);
    else
        motion->noise += learning_rate(motion, elapsed, NOISE_SECONDS) * (measured - motion->noise);
    motion->knows_noise = true;
}

static void follow_light(struct motion *motion, const struct cover *cover, double elapsed,
                         struct findings *findings)
{
    struct probes probes;
    probes_gather(&probes, &motion->grid, motion->model.background, &motion->busy, cover);
    if (probes.count == 0)
        return;
    struct lighting lighting = SAME_LIGHTING;
    float threshold = MAX(motion->threshold, automatic_threshold(motion, &probes));
    if (probes_fit_lighting(&probes, motion->black, threshold, &lighting)) {
        model_relight(&motion->model, (struct relighting){lighting, probes.brightest, threshold},
                      &motion->busy);
        findings->gain = lighting.gain;
        findings->lighting_change = probes_shift(&probes, lighting) > threshold;
    }
    track_noise(motion, probes_noise(&probes, lighting), elapsed);
    motion->threshold = automatic_threshold(motion, &probes);
    float misfit = MIN(probes_misfit(&probes, lighting), motion->threshold);
    motion->misfit = MAX(misfit, motion->misfit * (float)exp(-elapsed / BACKGROUND_SECONDS));
}

static float threshold_in_use(const struct motion *motion)
{
    if (motion->params.threshold >= 0)
        return (float)motion->params.threshold;
    float raised = MIN(THRESHOLD_PER_MISFIT * motion->misfit, GREATEST_RAISE * motion->threshold);
    return MAX(motion->threshold, raised);
}

static void review_regions(struct motion *motion, uint32_t frames, double fps,
                           struct findings *findings)
{
    uint32_t settle_frames = whole_frames(SETTLE_SECONDS * fps);
    motion->frames_since_review += frames;
    if (motion->frames_since_review < settle_frames)
        return;
    motion->frames_since_review = 0;
    struct verdicts verdicts = regions_review(&motion->regions, &motion->model, settle_frames);
    double cells = (double)motion->grid.columns * motion->grid.rows;
    findings->lighting_change |= (double)verdicts.light > NOTABLE_LIGHT_SHARE * cells;

    /* The camera has been turned, or the light has left nothing to go by. */
    if ((double)verdicts.kept > NEW_VIEW_STILL_SHARE * cells &&
        (double)bitmask_count(&motion->busy) > NEW_VIEW_BUSY_SHARE * cells) {
        model_start(&motion->model);
        findings->lighting_change = true;
    }
}

static void find_busy_cells(struct motion *motion, const struct mask_input *input,
                            struct findings *findings)
{
    /* Frames that were dropped, or skipped for a pipeline's `fps`, took time too. */
    uint32_t frames = whole_frames((double)input->sequence - (double)motion->last_sequence);
    double elapsed = frames / input->fps;
    follow_light(motion, input->image.cover, elapsed, findings);
    uint32_t turns = learning_turns(motion, elapsed);
    struct model_step step = {
        .threshold = threshold_in_use(motion),
        .unrest_factor = motion->params.threshold < 0 ? THRESHOLD_PER_UNREST : 0,
        .frames = frames,
        .hold_frames = whole_frames(motion->params.hold_seconds * input->fps),
        .busy = &motion->busy,
        .turns = turns,
        .turn = motion->frames_seen % turns,
        .background_rate = learning_rate(motion, turns * elapsed, BACKGROUND_SECONDS),
        .unrest_rate = learning_rate(motion, turns * elapsed, UNREST_SECONDS),
    };
    model_update(&motion->model, &step);
    review_regions(motion, frames, input->fps, findings);
    bitmask_copy(&motion->busy, &motion->model.changed);
    struct outline outline;
    outline_fill(&outline, motion->busy.width, motion->busy.height);
    grow_step.run(motion->grow, NULL, (struct traced_mask){motion->busy, &outline});
    shrink_step.run(motion->shrink, NULL, (struct traced_mask){motion->busy, &outline});
}

static void run(void *state, const struct mask_input *input, struct traced_mask canvas)
{
    struct motion *motion = state;
    struct findings findings = {.gain = 1};
    cell_grid_sample(&motion->grid, &input->image);
    if (motion->frames_seen == 0) {
        model_start(&motion->model);
        bitmask_fill(&canvas.mask);
        outline_fill(canvas.outline, canvas.mask.width, canvas.mask.height);
    } else {
        find_busy_cells(motion, input, &findings);
        cell_grid_draw(&motion->grid, &motion->busy, canvas);
    }
    motion->frames_seen++;
    motion->last_sequence = input->sequence;
    results_add(
        input->results, motion->name, "{\"lighting_change\":%s,\"gain\":%.3g,\"threshold\":%.4g}",
        findings.lighting_change ? "true" : "false", findings.gain, threshold_in_use(motion));
}

const struct step_class motion_step = {
    {"motion", "What differs from a background that it learns; on the first frame, every pixel.",
     params, sizeof(struct motion_params), STEP_DRAWS | STEP_VARIES | STEP_REPORTS, check},
    .create = create,
    .destroy = destroy,
    .run = run,
    .masks = 12, /* with the smallest cells; a quarter of that with the next size */
};
