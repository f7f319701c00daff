/* Making masks on the host, beside OpenCV on one thread. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/mask/chain.h"
#include "config/validate.h"
#include "core/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/reel.h"
#include "tests/bench/script.h"

#define MOTION "{\"type\": \"motion\"}"
#define RANGE(min, max) "{\"type\": \"range\", \"min\": " #min ", \"max\": " #max "}"
#define BYTE_RANGE RANGE(100, 140)
#define GROW "{\"type\": \"grow\", \"pixels\": 8}"
#define LINGER "{\"type\": \"linger\", \"frames\": 15}"
#define AND_LEFT_HALF                                                          \
    "{\"type\": \"rect\", \"x\": 0, \"y\": 0, \"width\": 0.5, \"height\": 1, " \
    "\"combine\": \"and\"}"
#define ELLIPSE "{\"type\": \"ellipse\", \"x\": 0.2, \"y\": 0.2, \"width\": 0.6, \"height\": 0.6}"

struct peer {
    const char *work; /* in mask_peers.py */
    const char *title;
};

static const struct peer difference = {"difference", "OpenCV luma + absdiff + threshold"};
static const struct peer mog2 = {"mog2", "OpenCV MOG2"};
static const struct peer in_range = {"in_range", "OpenCV luma + inRange"};
static const struct peer dilate = {"dilate", "OpenCV dilate"};
static const struct peer bitwise_and = {"bitwise_and", "OpenCV bitwise_and"};
static const struct peer bounding_box = {"bounding_box", "OpenCV boundingRect"};
static const struct peer count_down = {"count_down", "OpenCV subtract + threshold + max"};
static const struct peer block_means = {"block_means", "OpenCV resize by area"};

struct mask_case {
    const char *name;
    const char *format;
    uint32_t width;
    uint32_t height;

    /* Runs after the peer, checks the output, and fills in the times that are not the peer's. */
    void (*measure)(const struct reel *reel, const char *step, struct outcome *outcome);
    const char *step;
    const struct peer *peer;
    double target;
};

/* A chain, with what the daemon keeps beside it. */
struct chain_run {
    struct arena arena;
    struct mask_chain *chain;
    struct mask_input input;
    struct results results;
    char results_text[MASK_RESULTS_BYTES];
    struct bitmask mask;
    struct outline outline;
    struct chain_run *source; /* makes the mask that this chain is given */
};

static void leave_mask(UNUSED void *state, UNUSED const struct mask_input *input,
                       UNUSED struct traced_mask canvas)
{
}

/* Starts a chain with whatever the mask holds, so that the steps after it are timed alone. */
static const struct step_class given_step = {{"given", .traits = STEP_DRAWS | STEP_VARIES},
                                             .run = leave_mask};

static struct items parse_steps(const char *steps, struct arena *arena)
{
    static const struct param table[] = {
        {"mask", PARAM_LIST, 0, "", 1, MAX_STEPS - 1, .family = &step_family},
        {NULL},
    };
    char text[1024];
    snprintf(text, sizeof text, "{\"mask\": [%s]}", steps);
    struct items items = {0};
    struct error error;
    cJSON *json = json_parse(text, strlen(text), &error);
    if (!json || !validate(json, table, &items, "/", arena, &error))
        bench_fail("%s: %s", steps, error.message);
    cJSON_Delete(json);
    return items;
}

static void chain_run_init(struct chain_run *run, const struct image_layout *layout,
                           const char *steps, struct chain_run *source)
{
    *run = (struct chain_run){
        .input = {.image.layout = layout, .fps = REEL_FPS, .results = &run->results},
        .source = source,
    };
    outline_fill(&run->outline, layout->shape.width, layout->shape.height);
    static const struct step_common enabled = {.element.enabled = true};
    struct item all[MAX_STEPS] = {{.kind = &given_step.kind, .common = &enabled}};
    struct items own = parse_steps(steps, &run->arena);
    memcpy(all + 1, own.at, own.count * sizeof *own.at);
    struct chain_request request = {source ? (struct items){all, own.count + 1} : own,
                                    &layout->shape};
    struct error error;
    run->chain = mask_chain_create(&request, &error);
    if (!run->chain || !bitmask_init(&run->mask, layout->shape.width, layout->shape.height, &error))
        bench_fail("%s: %s", steps, error.message);
}

static void chain_run_finish(struct chain_run *run)
{
    bitmask_finish(&run->mask);
    mask_chain_destroy(run->chain);
    arena_finish(&run->arena);
}

/* The daemon's work for a frame. It draws a mask that has a version once for each slot. */
static void run_frame(void *context, const uint8_t *frame)
{
    struct chain_run *run = context;
    struct mask_readiness readiness;
    run->input.image.pixels = frame;
    mask_chain_check(run->chain, &run->input, &readiness);
    run->results = results_in(run->results_text, sizeof run->results_text);
    if (mask_chain_version(run->chain) == 0 || run->input.sequence == 0)
        mask_chain_run(run->chain, &run->input, (struct traced_mask){run->mask, &run->outline});
    run->input.sequence++;
}

static void run_source(void *context, const uint8_t *frame)
{
    struct chain_run *run = context;
    run_frame(run->source, frame);
    bitmask_copy(&run->mask, &run->source->mask);
    run->outline = run->source->outline;
}

static void check_equals_peer(const struct reel *reel, const struct bitmask *mask, const char *name)
{
    for (uint32_t y = 0; y < mask->height; y++)
        for (uint32_t x = 0; x < mask->width; x++)
            if (bitmask_get(mask, x, y) != (reel->peer_output[(size_t)y * mask->width + x] != 0))
                bench_fail("%s differs from OpenCV at (%u, %u)", name, x, y);
}

static void check_finds_things(const struct reel *reel, const struct bitmask *mask,
                               const char *name)
{
    double pixels[2] = {0};
    double set[2] = {0};
    for (uint32_t y = 0; y < mask->height; y++) {
        for (uint32_t x = 0; x < mask->width; x++) {
            bool is_thing = reel_has_thing(reel, REEL_FRAMES, x, y);
            pixels[is_thing]++;
            set[is_thing] += bitmask_get(mask, x, y);
        }
    }
    if (set[true] < 0.97 * pixels[true] || set[false] > 0.02 * pixels[false])
        bench_fail("%s set %.1f%% of the things and %.1f%% of the background", name,
                   100 * set[true] / pixels[true], 100 * set[false] / pixels[false]);
}

static void measure_motion(const struct reel *reel, const char *step, struct outcome *outcome)
{
    struct chain_run run;
    chain_run_init(&run, &reel->layout, step, NULL);
    run_frame(&run, reel_frame(reel, 0));
    outcome->frisket_us = reel_time(reel, (struct reel_work){NULL, run_frame, &run});
    check_finds_things(reel, &run.mask, outcome->name);
    chain_run_finish(&run);
}

static void measure_range(const struct reel *reel, const char *step, struct outcome *outcome)
{
    struct chain_run run;
    chain_run_init(&run, &reel->layout, step, NULL);
    outcome->frisket_us = reel_time(reel, (struct reel_work){NULL, run_frame, &run});
    outcome->floor_us = reel_time_reading(reel);
    outcome->enough_of_floor = 1.2;
    check_equals_peer(reel, &run.mask, outcome->name);
    chain_run_finish(&run);
}

/* A step that changes a mask. On both sides that mask has just been made, by a range. */
static void measure_change(const struct reel *reel, const char *step, struct outcome *outcome)
{
    struct chain_run source;
    struct chain_run run;
    chain_run_init(&source, &reel->layout, BYTE_RANGE, NULL);
    chain_run_init(&run, &reel->layout, step, &source);
    outcome->frisket_us = reel_time(reel, (struct reel_work){run_source, run_frame, &run});
    check_equals_peer(reel, &run.mask, outcome->name);
    chain_run_finish(&run);
    chain_run_finish(&source);
}

static void run_outline(void *context, const uint8_t *frame)
{
    (void)frame;
    struct chain_run *run = context;
    outline_trace(&run->outline, &run->mask);
}

/* What a new mask costs on its way to the engine. The peer looks for a bounding box. */
static void measure_outline(const struct reel *reel, const char *step, struct outcome *outcome)
{
    struct chain_run run;
    chain_run_init(&run, &reel->layout, step, NULL);
    outcome->frisket_us = reel_time(reel, (struct reel_work){run_frame, run_outline, &run});
    check_equals_peer(reel, &run.mask, outcome->name);
    chain_run_finish(&run);
}

#define PIXELATED_WIDTH 960
#define PIXELATED_HEIGHT 512

struct covered_reel {
    const struct reel *reel;
    struct cover *cover;
};

static void run_cover(void *context, const uint8_t *frame)
{
    struct covered_reel *covered = context;
    cover_measure(covered->cover, &covered->reel->layout, frame);
}

static void check_means(const struct reel *reel, const struct cover *cover, const char *name)
{
    const uint8_t *yuyv = reel->peer_output;
    for (uint32_t y = 0; y < PIXELATED_HEIGHT; y += 1 << cover->grid.shift) {
        for (uint32_t x = 0; x < PIXELATED_WIDTH; x += 1 << cover->grid.shift, yuyv += 4) {
            const float *mean = cover->colors[cover_cell(&cover->grid, x, y)].channel;
            double wanted[] = {(yuyv[0] + yuyv[2]) / 2.0, yuyv[1], yuyv[3]};
            for (size_t channel = 0; channel < COUNT_OF(wanted); channel++)
                if (fabs(mean[channel] - wanted[channel]) > 1)
                    bench_fail("%s differs from OpenCV at (%u, %u)", name, x, y);
        }
    }
}

static void measure_cover(const struct reel *reel, const char *step, struct outcome *outcome)
{
    (void)step;
    const struct image_shape *shape = &reel->layout.shape;
    struct bitmask black;
    struct bitmask pixelated;
    struct error error;
    if (!bitmask_init(&black, shape->width, shape->height, &error) ||
        !bitmask_init(&pixelated, shape->width, shape->height, &error))
        bench_fail("%s", error.message);
    for (uint32_t y = 0; y < PIXELATED_HEIGHT; y++)
        bits_set(bitmask_row(&pixelated, y), 0, PIXELATED_WIDTH);
    struct covered_reel covered = {reel, cover_create(shape, &black, &pixelated, &error)};
    if (!covered.cover)
        bench_fail("%s", error.message);
    outcome->frisket_us = reel_time(reel, (struct reel_work){NULL, run_cover, &covered});
    check_means(reel, covered.cover, outcome->name);
    cover_destroy(covered.cover);
    bitmask_finish(&pixelated);
    bitmask_finish(&black);
}

/* Neighbours with the same kind of frame share a reel. */
static const struct mask_case cases[] = {
    {"motion", "yuyv", 1920, 1080, measure_motion, MOTION, &difference, 8},
    {"motion-mog2", "yuyv", 1920, 1080, measure_motion, MOTION, &mog2, 100},
    {"range", "yuyv", 1920, 1080, measure_range, BYTE_RANGE, &in_range, 2},
    {"pixelate-quarter", "yuyv", 1920, 1080, measure_cover, NULL, &block_means},
    {"range-gray8", "gray8", 1920, 1080, measure_range, BYTE_RANGE, &in_range, 2},
    {"motion-gray8", "gray8", 1920, 1080, measure_motion, MOTION, &difference},
    {"grow", "gray8", 1920, 1080, measure_change, GROW, &dilate, 10},
    {"combine", "gray8", 1920, 1080, measure_change, AND_LEFT_HALF, &bitwise_and, 10},
    {"outline", "gray8", 1920, 1080, measure_outline, BYTE_RANGE, &bounding_box},
    {"linger", "gray8", 1920, 1080, measure_change, LINGER, &count_down},
    {"motion-480p", "yuyv", 640, 480, measure_motion, MOTION, &difference},
    {"range-480p", "yuyv", 640, 480, measure_range, BYTE_RANGE, &in_range},
    {"motion-4k", "yuyv", 3840, 2160, measure_motion, MOTION, &difference},
    {"range-4k", "yuyv", 3840, 2160, measure_range, BYTE_RANGE, &in_range},
    {"motion-nv12", "nv12", 1920, 1080, measure_motion, MOTION, &difference},
    {"range-nv12", "nv12", 1920, 1080, measure_range, BYTE_RANGE, &in_range},
    {"motion-rgb24", "rgb24", 1920, 1080, measure_motion, MOTION, &difference},
    {"range-rgb24", "rgb24", 1920, 1080, measure_range, BYTE_RANGE, &in_range},
    {"motion-gray16", "gray16", 1920, 1080, measure_motion, MOTION, &difference},
    {"range-gray16", "gray16", 1920, 1080, measure_range, RANGE(25000, 35000), &in_range},
    {"motion-f32", "f32", 1920, 1080, measure_motion, MOTION, &difference},
    {"range-f32", "f32", 1920, 1080, measure_range, RANGE(0.375, 0.5), &in_range},
};

static void run_peer_cases(void)
{
    struct reel reel = {0};
    for (const struct mask_case *one = cases; one < cases + COUNT_OF(cases); one++) {
        if (!bench_wants(one->name) || !script_offers_opencv(one->name))
            continue;
        reel_change(&reel, (struct image_shape){format_find(one->format), one->width, one->height});
        struct outcome outcome = {one->name, .peer = one->peer->title, .target = one->target};
        outcome.peer_us = reel_time_peer(&reel, "tests/bench/mask_peers.py", one->peer->work);
        one->measure(&reel, one->step, &outcome);
        bench_report(outcome);
    }
    reel_finish(&reel);
}

static void run_static_case(void)
{
    const char *name = "static-steps";
    const int frames = 1000;
    if (!bench_wants(name))
        return;
    struct image_layout layout =
        image_layout_aligned((struct image_shape){format_find("yuyv"), 1920, 1080});
    struct chain_run run;
    chain_run_init(&run, &layout, ELLIPSE "," GROW "," AND_LEFT_HALF, NULL);
    double times[9];
    for (size_t pass = 0; pass < COUNT_OF(times); pass++) {
        int64_t started_ns = clock_ns();
        for (int frame = 0; frame < frames; frame++)
            run_frame(&run, NULL);
        times[pass] = (double)(clock_ns() - started_ns) / 1000 / frames;
    }

    /* The ellipse starts at 0.2 x 1920 = 384, and the half ends at 960. */
    uint32_t left = 0;
    uint32_t right = 0;
    bits_next_run(bitmask_row(&run.mask, 540), 1920, &left, &right);
    if (left != 384 - 8 || right != 960)
        bench_fail("%s set pixels %u to %u of the middle row", name, left, right);
    bench_report((struct outcome){name, bench_median(times, COUNT_OF(times)), "the limit", 2, 1});
    chain_run_finish(&run);
}

static void run_quality_case(const char *clip, const char *width, const char *height)
{
    char name[64];
    snprintf(name, sizeof name, "quality-%s-%sp", clip, height);
    const char *footage = getenv("FOOTAGE");
    if (!bench_wants(name) || !script_offers_opencv(name))
        return;
    if (!footage) {
        bench_skip(name, "$FOOTAGE does not name a folder of clips");
        return;
    }
    cJSON *line =
        script_run((const char *[]){"tests/bench/motion_quality.py", bench_built_path("frisketd"),
                                    footage, clip, width, height, name, NULL});
    bench_report_json(line);
    cJSON_Delete(line);
}

void run_mask_cases(void)
{
    static const char *const clips[] = {"room", "tarmac", "bottles"};
    static const char *const sizes[][2] = {{"640", "360"}, {"1280", "720"}, {"1920", "1080"}};
    run_peer_cases();
    run_static_case();
    for (size_t clip = 0; clip < COUNT_OF(clips); clip++)
        for (size_t size = 0; size < COUNT_OF(sizes); size++)
            run_quality_case(clips[clip], sizes[size][0], sizes[size][1]);
}
