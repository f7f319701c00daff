/* Both engines give the same bytes, over seeded random formats, sizes, strides, chains, masks and
 * privacy shapes. Linked with the stand-in runtime, and with the real one for `make gpu-check`.
 * The system tests compare the results themselves with NumPy. An argument sets the trials. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/text.h"
#include "tests/unit/trial.h"

#define BURSTS 5

static unsigned trials = 600;

/* Defined where the stand-in is linked. */
extern _Atomic uint64_t standin_bytes_fetched __attribute__((weak));

static void draw_random(uint64_t *random, struct bitmask *mask)
{
    uint32_t style = random_between(random, 0, 7);
    bitmask_clear(mask);
    if (style == 0)
        bitmask_fill(mask);
    if (style == 1)
        random_fill(random, mask->words, bitmask_bytes(mask->width, mask->height), false);
    for (uint32_t boxes = style < 3 ? 0 : style - 2; boxes > 0; boxes--) {
        uint32_t left = random_between(random, 0, mask->width - 1);
        uint32_t top = random_between(random, 0, mask->height - 1);
        uint32_t right = style == 3 ? left + 1 : random_between(random, left + 1, mask->width);
        uint32_t bottom = style == 3 ? top + 1 : random_between(random, top + 1, mask->height);
        for (uint32_t y = top; y < bottom; y++)
            bits_set(bitmask_row(mask, y), left, right);
    }
    bitmask_trim(mask);
}

/* The first mosaic stands for them all. */
static const struct format *random_format(uint64_t *random)
{
    return &formats[random_between(random, 0, (uint32_t)(format_find("rggb8") - formats))];
}

static struct image_layout random_layout(uint64_t *random)
{
    static const uint32_t largest[][2] = {{4, 4},     {70, 20},   {70, 20},
                                          {300, 150}, {300, 150}, {1000, 40},
                                          {16384, 9}, {3, 16384}, {1000, 600}};
    const uint32_t *most = largest[random_between(random, 0, COUNT_OF(largest) - 1)];
    struct image_shape shape = {.format = random_format(random)};
    shape.width = random_between(random, 1, most[0]);
    shape.height = random_between(random, 1, most[1]);
    shape.range = random_between(random, 0, 1);
    uint32_t packed = image_layout_strided(shape, 0).plane[0].stride;
    uint32_t strides[] = {0, packed + random_between(random, 1, 40), round_up(packed, 256)};
    return image_layout_strided(shape, strides[random_between(random, 0, 2)]);
}

/* Each # becomes a number from 1 to the limit, and each @ a format. */
static const struct {
    const char *text;
    uint32_t limit;
} patterns[] = {
    {"'linear', 'gain': 0.#, 'offset': #e-3", 9999},
    {"'linear', 'gain': 1.#, 'offset': -#e-2", 9999},
    {"'linear', 'gain': -0.#, 'offset': #", 255},
    {"'threshold', 'level': #e-1", 1000},
    {"'fill', 'color': #", 255},
#define POINT_PATTERNS 5
    {"'convert', 'format': '@'"},
    {"'convert', 'format': '@'"},
    {"'convert', 'format': '@'"},
    {"'convert', 'format': '@'"},
    {"'gamma', 'gamma': #.5", 3},
    {"'lut', 'table': [#, 0, #, 0]", 255},
    {"'time_average', 'frames': #", 4},
    {"'box', 'radius': #", 6},
    {"'box', 'radius': #, 'within_mask': true", 30},
    {"'box', 'radius': #", 127},
    {"'gaussian', 'sigma': #", 3},
    {"'gaussian', 'sigma': 0.#, 'within_mask': true", 9},
    {"'median', 'radius': #", 3},
    {"'sobel'"},
    {"'erode', 'radius': #", 9},
    {"'dilate', 'radius': #", 40},
    {"'pixelate', 'size': #", 20},
    {"'adaptive_threshold', 'radius': #", 12},
    {"'crop', 'x': 0.#, 'y': 0.#, 'width': 0.#, 'height': 0.#", 8},
    {"'bin', 'factor': #", 4},
    {"'resize', 'width': #, 'height': #", 400},
    {"'resize', 'width': #, 'height': #, 'fit': 'contain'", 200},
    {"'fold', 'size': #", 6},
    {"'stats', 'bins': #", 300},
    {"'blobs', 'contours': true, 'min_area': #", 3},
};

static cJSON *random_op(uint64_t *random, uint32_t choices)
{
    uint32_t choice = random_between(random, 0, choices - 1);
    char text[160];
    char *end = stpcpy(text, "{\"op\": ");
    for (const char *at = patterns[choice].text; *at; at++) {
        if (*at == '#')
            end = text_put_number(end, random_between(random, 1, patterns[choice].limit));
        else if (*at == '@')
            end = stpcpy(end, random_format(random)->name);
        else
            *end++ = *at == '\'' ? '"' : *at;
    }
    stpcpy(end, "}");
    return cJSON_Parse(text);
}

/* Keeps those that the planner accepts after the ones before. */
static cJSON *random_ops(uint64_t *random, struct plan_request request, bool is_staged)
{
    cJSON *ops = cJSON_CreateArray();
    for (uint32_t count = random_between(random, 0, 4) + is_staged; count > 0; count--) {
        cJSON_AddItemToArray(ops,
                             random_op(random, is_staged ? COUNT_OF(patterns) : POINT_PATTERNS));
        struct plan plan = {0};
        struct error error;
        if (!plan_from_json(&plan, request, cJSON_Duplicate(ops, true), &error))
            cJSON_DeleteItemFromArray(ops, cJSON_GetArraySize(ops) - 1);
        plan_finish(&plan);
    }
    return ops;
}

static struct cover *random_cover(uint64_t *random, const struct image_shape *shape)
{
    struct bitmask styles[2];
    struct error error;
    for (size_t index = 0; index < 2; index++) {
        assert_true(bitmask_init(&styles[index], shape->width, shape->height, &error));
        draw_random(random, &styles[index]);
    }
    struct cover *cover = cover_create(shape, &styles[0], &styles[1], &error);
    assert_non_null(cover);
    bitmask_finish(&styles[0]);
    bitmask_finish(&styles[1]);
    return cover;
}

/* As many jobs in flight at once as the plan allows, in slots that follow no fixed order. */
static void run_burst(struct trial *trial)
{
    uint32_t jobs = random_between(&trial->random, 1, MIN(STREAMS, trial->slots));
    uint32_t first_slot = random_between(&trial->random, 0, trial->slots - 1);
    const struct graph *graph = runner_plan(trial->sides[0].runner)->graph;
    bool needs_one_mask = graph && graph->remembers && trial->mask_is_fixed;
    if (graph)
        jobs = 1;
    for (unsigned stream = 0; stream < jobs; stream++) {
        trial_fill_input(trial, stream);
        draw_random(&trial->random, &trial->masks[stream]);
    }
    for (unsigned stream = 0; stream < jobs; stream++)
        trial_submit(trial, stream, (first_slot + stream) % trial->slots,
                     needs_one_mask || random_between(&trial->random, 0, 2) == 0);
    for (unsigned stream = 0; stream < jobs; stream++)
        trial_compare(trial, stream);
}

TEST(engines_agree)
{
    for (unsigned number = 0; number < trials; number++) {
        struct trial trial = {.random = number};
        trial.layout = random_layout(&trial.random);
        trial.slots = random_between(&trial.random, 2, MOST_SLOTS);
        trial.mask_is_fixed = random_between(&trial.random, 0, 3) == 0;
        if (random_between(&trial.random, 0, 2) == 0)
            trial.cover = random_cover(&trial.random, &trial.layout.shape);
        struct plan_request request = {&trial.layout,
                                       .outside = random_between(&trial.random, 0, 2)};
        trial_init(&trial, random_ops(&trial.random, request, number % 3 > 0), request.outside);
        draw_random(&trial.random, &trial.masks[FIXED_MASK]);
        for (unsigned burst = 0; burst < BURSTS; burst++)
            run_burst(&trial);
        trial_finish(&trial);
    }
}

static void start_plain(struct trial *trial, const char *format, uint32_t width, uint32_t height,
                        const char *ops)
{
    struct image_shape shape = {format_find(format), width, height};
    *trial = (struct trial){.layout = image_layout_strided(shape, 0), .slots = 2};
    trial_init(trial, cJSON_Parse(ops), OUTSIDE_CLEAR);
    trial_fill_input(trial, 0);
}

/* So large that a block of the point kernel has several batches, and that a graph has more tasks
 * than a GPU holds at once. */
TEST(engines_agree_on_a_large_frame)
{
    static const char *const chains[] = {"[{\"op\": \"linear\", \"gain\": 1.5}]",
                                         "[{\"op\": \"box\", \"radius\": 9}, {\"op\": \"stats\"}]"};
    for (size_t index = 0; index < COUNT_OF(chains); index++) {
        struct trial trial;
        start_plain(&trial, "nv12", 16381, index == 0 ? 2101 : 301, chains[index]);
        bitmask_fill(&trial.masks[0]);
        trial_submit(&trial, 0, 0, false);
        trial_compare(&trial, 0);
        trial_finish(&trial);
    }
}

/* A driver's data offset can put a frame there. */
TEST(a_frame_may_end_where_its_pages_do)
{
    struct trial trial;
    start_plain(&trial, "gray8", 70, 50, "[{\"op\": \"box\"}]");
    bitmask_fill(&trial.masks[0]);
    size_t size = trial.layout.size;
    size_t room = round_to_pages(size);
    uint8_t *pages = mmap(NULL, 2 * room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages, room, PROT_READ | PROT_WRITE), 0);
    uint8_t *own = trial.inputs[0].host;
    for (uint32_t frame = 0; frame < 4; frame++) {
        trial_fill_input(&trial, 0);
        trial.inputs[0].host = memcpy(frame % 2 ? pages + room - size : pages, own, size);
        trial_submit(&trial, 0, frame % 2, false);
        trial_compare(&trial, 0);
        trial.inputs[0].host = own;
    }
    munmap(pages, 2 * room);
    trial_finish(&trial);
}

static struct bus_bytes bytes_for_a_small_mask(const char *ops)
{
    struct trial trial;
    start_plain(&trial, "gray8", 2048, 1024, ops);
    for (uint32_t y = 100; y < 108; y++)
        bits_set(bitmask_row(&trial.masks[FIXED_MASK], y), 1030, 1040);
    struct bus_bytes bytes;
    for (int frame = 0; frame < 4; frame++) {
        trial_submit(&trial, 0, 0, true);
        bytes = trial_compare(&trial, 0);
    }
    trial_finish(&trial);
    return bytes;
}

#define THREE_WINDOWS "{\"op\": \"box\"}, {\"op\": \"median\"}, {\"op\": \"sobel\"}"

TEST(a_graph_fetches_only_near_its_mask)
{
    /* Two bands of 8 rows and one run. The halos add a band on each side, and a run on the left. */
    struct bus_bytes bytes = bytes_for_a_small_mask("[" THREE_WINDOWS ", {\"op\": \"stats\"}]");
    assert_int_equal(bytes.written, 2 * 8 * 64);
    assert_int_equal(bytes.read, 4 * 8 * 2 * 64);

    /* One patch of 16 rows. The halos add 3 rows and a chunk on each side. */
    bytes = bytes_for_a_small_mask("[" THREE_WINDOWS "]");
    assert_int_equal(bytes.written, 16 * 64);
    assert_int_equal(bytes.read, 22 * 3 * 16 / 64 * 64);
}

TEST(only_masked_and_stale_runs_cross_the_bus)
{
    enum {
        WIDTH = 1024,
        HEIGHT = 100,
        ROWS = 10,
        MASK_BYTES = ROWS * 32,
        BOX_BYTES = ROWS * 3 * 64
    };
    static const struct {
        bool uses_box;
        struct bus_bytes expected;
    } steps[] = {
        {false, {0, WIDTH * HEIGHT * sizeof(float)}}, /* a new slot is cleared whole */
        {true, {MASK_BYTES + BOX_BYTES, BOX_BYTES}},
        {true, {BOX_BYTES, BOX_BYTES}}, /* the mask is on the device */
        {false, {0, BOX_BYTES}},
        {false, {0, 0}},
    };
    struct trial trial;
    start_plain(&trial, "f32", WIDTH, HEIGHT, "[]");
    for (uint32_t y = 0; y < ROWS; y++) /* bytes 60 to 131: three runs */
        bits_set(bitmask_row(&trial.masks[FIXED_MASK], y), 15, 33);
    for (unsigned index = 0; index < COUNT_OF(steps); index++) {
        uint64_t before = &standin_bytes_fetched ? standin_bytes_fetched : 0;
        trial_submit(&trial, 0, 0, steps[index].uses_box);
        struct bus_bytes bytes = trial_compare(&trial, 0);
        assert_int_equal(bytes.read, steps[index].expected.read);
        assert_int_equal(bytes.written, steps[index].expected.written);
        if (&standin_bytes_fetched)
            assert_int_equal(standin_bytes_fetched - before, bytes.read);
    }
    trial_finish(&trial);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        trials = (unsigned)strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(engines_agree),
        cmocka_unit_test(engines_agree_on_a_large_frame),
        cmocka_unit_test(a_frame_may_end_where_its_pages_do),
        cmocka_unit_test(a_graph_fetches_only_near_its_mask),
        cmocka_unit_test(only_masked_and_stale_runs_cross_the_bus),
    };
#ifndef WITH_CUDA
    puts("skipped: this build has one engine");
    return 0;
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
