#include "tests/unit/unit.h"

#include "daemon/record.h"
#include "tests/support.h"

/* A percentile is the value that has that share of the others below it. */
TEST(percentiles_have_their_rank)
{
    uint64_t random = 1;
    for (uint32_t most = 3; most < 1 << 24; most *= 5) {
        static struct record record;
        size_t count = random_between(&random, 1, RECENT_FRAMES);
        record_init(&record);
        for (size_t index = 0; index < count; index++) {
            float latency_us = (float)random_between(&random, 0, most);
            record_frame(&record, (struct frame_times){1, 1, 1, latency_us}, 0,
                         (struct bus_bytes){0});
        }
        struct record_summary summary = record_summarise(&record.data);
        const double values[] = {summary.latency_p50_us, summary.latency_p90_us,
                                 summary.latency_p99_us, summary.latency_max_us};
        const size_t ranks[] = {count / 2, count * 9 / 10, count * 99 / 100, count - 1};
        for (size_t at = 0; at < COUNT_OF(values); at++) {
            size_t below = 0;
            size_t not_above = 0;
            for (size_t index = 0; index < count; index++) {
                below += record.data.recent[index].latency_us < values[at];
                not_above += record.data.recent[index].latency_us <= values[at];
            }
            assert_true(below <= ranks[at] && ranks[at] < not_above);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(percentiles_have_their_rank)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
