#include "record/collect/gpu/coverage.h"
#include "base/compiler.h"
#include "unit.h"

enum { SPACE = 5000, STEP = 250 };

static uint64_t take_news(struct coverage *coverage)
{
    uint64_t covered_ns = 0;
    for (struct stretch news; coverage_next_news(coverage, &news);) {
        assert_true(news.covered_ns <= news.end_ns - news.start_ns);
        covered_ns += news.covered_ns;
    }
    return covered_ns;
}

TEST(intervals_in_any_order_cover_what_a_bitmap_does)
{
    for (uint64_t round = 0, seed = 0; round < 50; round++) {
        AUTO(coverage_free) struct coverage coverage = {0};
        bool is_covered[2 * SPACE] = {0};
        uint64_t told_ns = 0, expected_ns = 0;
        for (uint64_t now = 1; now < SPACE; now += STEP) {
            for (int i = 0; i < 20; i++) {
                uint64_t start = now + random_next(&seed) % (2 * STEP),
                         end = start + random_next(&seed) % (round + 2);
                coverage_add(&coverage, (struct interval){start, end});
                for (; start < end; is_covered[start++] = true)
                    expected_ns += !is_covered[start];
            }
            for (uint64_t time = now; time < now + STEP; time++)
                assert_int_equal(coverage_holds(&coverage, time), is_covered[time]);
            coverage_settle(&coverage, now + STEP, 100);
            told_ns += take_news(&coverage);
            assert_true(coverage.open.count <= 40);
        }
        coverage_settle(&coverage, UINT64_MAX, 100);
        assert_int_equal(told_ns + take_news(&coverage), expected_ns);
    }
}

TEST(a_long_interval_that_comes_late_fills_the_settled_time)
{
    AUTO(coverage_free) struct coverage coverage = {0};
    for (uint64_t start = 100; start < 1000; start += 50)
        coverage_add(&coverage, (struct interval){start, start + 10});
    coverage_settle(&coverage, 900, 100);
    uint64_t told_ns = take_news(&coverage);
    assert_int_equal(told_ns, 160);
    coverage_add(&coverage, (struct interval){50, 2000});
    coverage_settle(&coverage, UINT64_MAX, 100);
    assert_int_equal(told_ns + take_news(&coverage), 1950);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_in_any_order_cover_what_a_bitmap_does),
        cmocka_unit_test(a_long_interval_that_comes_late_fills_the_settled_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
