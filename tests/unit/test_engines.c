/* Both engines give the same bytes, over seeded random formats, sizes, strides, chains, masks and
 * privacy shapes. Linked with the stand-in runtime, and with the real one for `make gpu-check`.
 * The system tests compare the results themselves with NumPy. An argument sets the trials. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sample.h"
#include "gpu/engine.h"
#include "tests/support.h"

enum {
    MOST_SLOTS = 5,
    STREAMS = 3,
    BURSTS = 5,
    FIXED_MASK_VERSION = 7
};

static unsigned trials = 300;
static const struct engine *gpu;

/* Defined where the stand-in is linked. */
extern _Atomic uint64_t standin_bytes_fetched __attribute__((weak));

struct runner {
    const struct engine *engine;
    void *queue;
    void *program;
    struct mapping outputs[MOST_SLOTS];
};

struct trial {
    uint64_t random;
    struct image_layout layout;
    struct cover *cover;
    struct plan plan;
    uint32_t slots;
    struct mapping inputs[STREAMS];
    struct mapping masks[STREAMS + 1]; /* the last never changes */
    struct outline outlines[STREAMS + 1];
    struct runner runners[2];
};

static struct bitmask mask_in(const struct trial *trial, const struct mapping *memory)
{
    return bitmask_view(memory->host, trial->layout.shape.width, trial->layout.shape.height);
}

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

static struct image_layout random_layout(uint64_t *random, unsigned number)
{
    size_t format_count = 1;
    while (formats[format_count].name)
        format_count++;
    struct image_shape shape = {.format = &formats[number % format_count]};
    static const uint32_t largest[][2] = {{4, 4},     {70, 20},   {70, 20},
                                          {300, 150}, {300, 150}, {1000, 40},
                                          {16384, 9}, {3, 16384}, {1000, 600}};
    const uint32_t *most = largest[random_between(random, 0, COUNT_OF(largest) - 1)];
    shape.width = random_between(random, 1, most[0]);
    shape.height = random_between(random, 1, most[1]);
    shape.range = random_between(random, 0, 1);
    uint32_t packed = image_layout_strided(shape, 0).plane[0].stride;
    uint32_t strides[] = {0, packed + random_between(random, 1, 40), round_up(packed, 256)};
    return image_layout_strided(shape, strides[random_between(random, 0, 2)]);
}

static cJSON *random_ops(uint64_t *random, const struct format *format)
{
    cJSON *ops = cJSON_CreateArray();
    for (uint32_t count = random_between(random, 0, 4); count > 0; count--) {
        char text[160];
        double level = random_fraction(random) * format->full_scale;
        double gain = random_fraction(random) * 4 - 1;
        uint32_t choice = random_between(random, 0, 9);
        if (choice == 0)
            snprintf(text, sizeof text, "{\"op\": \"fill\", \"color\": %f}", level);
        else if (choice == 1 && format->model != MODEL_COMPLEX)
            snprintf(text, sizeof text, "{\"op\": \"threshold\", \"level\": %f}", level);
        else
            snprintf(text, sizeof text, "{\"op\": \"linear\", \"gain\": %f, \"offset\": %f}", gain,
                     level - format->full_scale / 2);
        cJSON_AddItemToArray(ops, cJSON_Parse(text));
    }
    return ops;
}

static struct cover *random_cover(uint64_t *random, const struct image_shape *shape)
{
    struct bitmask black;
    struct bitmask pixelated;
    struct error error;
    assert_true(bitmask_init(&black, shape->width, shape->height, &error));
    assert_true(bitmask_init(&pixelated, shape->width, shape->height, &error));
    draw_random(random, &black);
    draw_random(random, &pixelated);
    struct cover *cover = cover_create(shape, &black, &pixelated, &error);
    assert_non_null(cover);
    bitmask_finish(&black);
    bitmask_finish(&pixelated);
    return cover;
}

/* Takes `ops`. */
static void trial_init(struct trial *trial, cJSON *ops, enum outside outside)
{
    struct plan_request request = {&trial->layout, trial->cover, .outside = outside};
    struct error error;
    if (!plan_from_json(&trial->plan, request, ops, &error))
        fail_msg("%s: %s\n", error.path, error.message);

    const struct image_shape *shape = &trial->layout.shape;
    for (size_t index = 0; index < STREAMS; index++)
        assert_true(gpu->allocator->allocate(&trial->inputs[index], trial->layout.size, &error));
    for (size_t index = 0; index <= STREAMS; index++)
        assert_true(gpu->allocator->allocate(&trial->masks[index],
                                             bitmask_bytes(shape->width, shape->height), &error));
    for (size_t index = 0; index < 2; index++) {
        struct runner *runner = &trial->runners[index];
        struct program_options options = {trial->slots, random_between(&trial->random, 0, 3) == 0};
        runner->engine = index == 0 ? &cpu_engine : gpu;
        runner->queue = runner->engine->queue_create(STREAMS, &error);
        runner->program = runner->engine->program_create(&trial->plan, options, &error);
        assert_true(runner->queue && runner->program);
        for (size_t slot = 0; slot < trial->slots; slot++) {
            struct mapping *output = &runner->outputs[slot];
            assert_true(
                runner->engine->allocator->allocate(output, trial->plan.output.size, &error));
            memset(output->host, 0x11 << index, output->size);
        }
    }
}

static void trial_finish(struct trial *trial)
{
    for (struct runner *runner = trial->runners; runner < trial->runners + 2; runner++) {
        runner->engine->program_destroy(runner->program);
        runner->engine->queue_destroy(runner->queue);
        for (size_t slot = 0; slot < trial->slots; slot++)
            runner->engine->allocator->release(&runner->outputs[slot]);
    }
    for (size_t index = 0; index < STREAMS; index++)
        gpu->allocator->release(&trial->inputs[index]);
    for (size_t index = 0; index <= STREAMS; index++)
        gpu->allocator->release(&trial->masks[index]);
    cover_destroy(trial->cover);
}

static void submit_to_both(struct trial *trial, unsigned stream, uint32_t slot, bool is_fixed)
{
    const struct mapping *input = &trial->inputs[stream];
    const struct mapping *mask = &trial->masks[is_fixed ? STREAMS : stream];
    if (trial->cover)
        cover_measure(trial->cover, &trial->layout, input->host);
    for (struct runner *runner = trial->runners; runner < trial->runners + 2; runner++) {
        bool is_host = runner->engine == &cpu_engine;
        struct job job = {
            .input = is_host ? input->host : input->device,
            .mask = is_host ? mask->host : mask->device,
            .outline = &trial->outlines[is_fixed ? STREAMS : stream],
            .mask_version = is_fixed ? FIXED_MASK_VERSION : 0,
            .output = runner->outputs[slot].device,
            .slot = slot,
        };
        struct error error;
        if (!runner->engine->submit(runner->queue, stream, runner->program, &job, &error))
            fail_msg("%s\n", error.message);
    }
}

static struct bus_bytes wait_and_compare(struct trial *trial, unsigned stream, uint32_t slot,
                                         unsigned number)
{
    struct bus_bytes bytes;
    struct error error;
    for (struct runner *runner = trial->runners; runner < trial->runners + 2; runner++)
        if (!runner->engine->wait(runner->queue, stream, &bytes, &error))
            fail_msg("%s\n", error.message);
    const struct image_layout *output = &trial->plan.output;
    for (unsigned plane = 0; plane < output->shape.format->planes; plane++) {
        for (uint32_t row = 0; row < output->plane[plane].rows; row++) {
            size_t offset = image_row_offset(output, plane, row);
            if (memcmp(trial->runners[0].outputs[slot].host + offset,
                       trial->runners[1].outputs[slot].host + offset,
                       output->plane[plane].row_bytes) != 0)
                fail_msg("trial %u, %ux%u %s, stride %u, outside %d: plane %u differs in row %u\n",
                         number, output->shape.width, output->shape.height,
                         output->shape.format->name, trial->layout.plane[0].stride,
                         trial->plan.point.outside, plane, row);
        }
    }
    return bytes;
}

static void fill_input(struct trial *trial, uint8_t *pixels)
{
    const struct image_layout *layout = &trial->layout;
    random_fill(&trial->random, pixels, layout->size, false);
    for (unsigned plane = 0; layout->shape.format->sample == SAMPLE_F32 && plane < MAX_PLANES;
         plane++)
        for (uint32_t row = 0; row < layout->plane[plane].rows; row++)
            for (size_t index = 0; index < layout->plane[plane].row_bytes / sizeof(float); index++)
                sample_store(pixels + image_row_offset(layout, plane, row), index, SAMPLE_F32,
                             random_fraction(&trial->random));
}

static void draw_job_mask(struct trial *trial, size_t index)
{
    struct bitmask mask = mask_in(trial, &trial->masks[index]);
    draw_random(&trial->random, &mask);
    plan_fit_mask(&trial->plan, &mask);
    outline_trace(&trial->outlines[index], &mask);
}

/* Several jobs in flight at once, in slots that follow no fixed order. */
static void run_burst(struct trial *trial, unsigned number)
{
    uint32_t jobs = random_between(&trial->random, 1, MIN(STREAMS, trial->slots));
    uint32_t first_slot = random_between(&trial->random, 0, trial->slots - 1);
    for (unsigned stream = 0; stream < jobs; stream++) {
        fill_input(trial, trial->inputs[stream].host);
        draw_job_mask(trial, stream);
    }
    for (unsigned stream = 0; stream < jobs; stream++)
        submit_to_both(trial, stream, (first_slot + stream) % trial->slots,
                       random_between(&trial->random, 0, 2) == 0);
    for (unsigned stream = 0; stream < jobs; stream++)
        wait_and_compare(trial, stream, (first_slot + stream) % trial->slots, number);
}

TEST(engines_agree)
{
    if (!gpu)
        skip();
    for (unsigned number = 0; gpu && number < trials; number++) {
        struct trial trial = {.random = number};
        trial.layout = random_layout(&trial.random, number);
        trial.slots = random_between(&trial.random, 2, MOST_SLOTS);
        if (random_between(&trial.random, 0, 2) == 0)
            trial.cover = random_cover(&trial.random, &trial.layout.shape);
        cJSON *ops = random_ops(&trial.random, trial.layout.shape.format);
        trial_init(&trial, ops, random_between(&trial.random, 0, 2));
        draw_job_mask(&trial, STREAMS);
        for (unsigned burst = 0; burst < BURSTS; burst++)
            run_burst(&trial, number);
        trial_finish(&trial);
    }
}

/* So tall and wide that each block has several batches. */
TEST(engines_agree_on_a_large_frame)
{
    if (!gpu) {
        skip();
        return;
    }
    struct trial trial = {.random = 5, .slots = 2};
    trial.layout = image_layout_strided((struct image_shape){format_find("nv12"), 16381, 1201}, 0);
    trial_init(&trial, cJSON_Parse("[{\"op\": \"linear\", \"gain\": 1.5}]"), OUTSIDE_CLEAR);
    draw_job_mask(&trial, STREAMS);
    run_burst(&trial, 0);
    trial_finish(&trial);
}

TEST(only_masked_and_stale_runs_cross_the_bus)
{
    if (!gpu) {
        skip();
        return;
    }
    enum {
        WIDTH = 1024,
        HEIGHT = 100,
        ROWS = 10,
        MASK_BYTES = ROWS * 32
    };
    struct trial trial = {.slots = 2};
    trial.layout = image_layout_strided((struct image_shape){format_find("f32"), WIDTH, HEIGHT}, 0);
    trial_init(&trial, cJSON_CreateArray(), OUTSIDE_CLEAR);
    fill_input(&trial, trial.inputs[0].host);
    struct bitmask empty = mask_in(&trial, &trial.masks[0]);
    struct bitmask box = mask_in(&trial, &trial.masks[STREAMS]);
    bitmask_clear(&empty);
    bitmask_clear(&box);
    for (uint32_t y = 0; y < ROWS; y++)
        bits_set(bitmask_row(&box, y), 15, 33); /* bytes 60 to 131: three runs */
    outline_trace(&trial.outlines[0], &empty);
    outline_trace(&trial.outlines[STREAMS], &box);

    const uint64_t box_bytes = (uint64_t)ROWS * 3 * 64;
    const struct {
        bool uses_box;
        struct bus_bytes expected;
    } steps[] = {
        {false, {0, (uint64_t)WIDTH * HEIGHT * 4}}, /* a new slot is cleared whole */
        {true, {MASK_BYTES + box_bytes, box_bytes}},
        {true, {box_bytes, box_bytes}}, /* the mask is on the device */
        {false, {0, box_bytes}},
        {false, {0, 0}},
    };
    for (unsigned index = 0; index < COUNT_OF(steps); index++) {
        uint64_t before = &standin_bytes_fetched ? standin_bytes_fetched : 0;
        submit_to_both(&trial, 0, 0, steps[index].uses_box);
        struct bus_bytes bytes = wait_and_compare(&trial, 0, 0, index);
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
#ifdef WITH_CUDA
    struct engine_choice choice;
    struct error error;
    if (!engine_choose("cuda", &choice, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("the CUDA engine is on %s\n", choice.device);
    gpu = choice.engine;
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(engines_agree),
        cmocka_unit_test(engines_agree_on_a_large_frame),
        cmocka_unit_test(only_masked_and_stale_runs_cross_the_bus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
