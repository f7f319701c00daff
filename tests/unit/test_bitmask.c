/* Word-wide mask operations against the same done a pixel at a time. */
#include "tests/unit/unit.h"

#include "core/outline.h"
#include "tests/support.h"

enum {
    TRIALS = 150
};

static struct bitmask random_mask(uint64_t *random, uint32_t width, uint32_t height)
{
    struct bitmask mask;
    struct error error;
    assert_true(bitmask_init(&mask, width, height, &error));
    for (uint32_t spans = random_between(random, 0, 30); spans > 0; spans--) {
        uint32_t y = random_between(random, 0, height - 1);
        uint32_t left = random_between(random, 0, width - 1);
        uint32_t right = random_between(random, left, MIN(left + 200, width));
        for (uint32_t x = left; x < right; x++)
            bitmask_row(&mask, y)[x / 64] |= (uint64_t)1 << x % 64;
    }
    return mask;
}

static uint64_t count_slowly(const struct bitmask *mask)
{
    uint64_t count = 0;
    for (uint32_t y = 0; y < mask->height; y++)
        for (uint32_t x = 0; x < mask->width; x++)
            count += bitmask_get(mask, x, y);
    return count;
}

TEST(runs_cover_the_set_bits_exactly)
{
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        uint64_t random = trial;
        uint32_t width = random_between(&random, 1, 3000);
        struct bitmask mask = random_mask(&random, width, 1);
        uint64_t rebuilt[48] = {0};
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(mask.words, width, &left, &right)) {
            assert_true(left == 0 || !bitmask_get(&mask, left - 1, 0));
            bits_set(rebuilt, left, right);
        }
        assert_memory_equal(rebuilt, mask.words, bitmask_bytes(width, 1));
        bitmask_finish(&mask);
    }
}

TEST(inverting_sets_no_bit_past_the_width)
{
    for (uint32_t width = 1; width < 600; width += 7) {
        uint64_t random = width;
        struct bitmask mask = random_mask(&random, width, 3);
        uint64_t before = count_slowly(&mask);
        bitmask_invert(&mask);
        assert_int_equal(bitmask_count(&mask), 3 * width - before);
        bitmask_finish(&mask);
    }
}

TEST(an_outline_is_enough_to_count_and_to_copy)
{
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        uint64_t random = trial;
        uint32_t width = trial == 0 ? IMAGE_MAX_SIDE : random_between(&random, 1, 1500);
        uint32_t height = random_between(&random, 1, 300);
        struct bitmask masks[] = {random_mask(&random, width, height),
                                  random_mask(&random, width, height)};
        struct outline outlines[2];
        outline_trace(&outlines[0], &masks[0]);
        outline_trace(&outlines[1], &masks[1]);
        outline_copy(&masks[0], &outlines[0], &masks[1], &outlines[1]);
        assert_memory_equal(masks[0].words, masks[1].words, bitmask_bytes(width, height));
        assert_true(outline_coverage(&outlines[0], &masks[0]) ==
                    (double)count_slowly(&masks[1]) / ((double)width * height));
        bitmask_finish(&masks[0]);
        bitmask_finish(&masks[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_cover_the_set_bits_exactly),
        cmocka_unit_test(inverting_sets_no_bit_past_the_width),
        cmocka_unit_test(an_outline_is_enough_to_count_and_to_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
