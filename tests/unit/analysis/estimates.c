// The formulas and the examples of docs/dev/architecture.md, and that they are fair on made-up jobs.
#include "profile/estimates.h"

#include "job/agent/thinning.h"
#include "job/agent/weights.h"
#include "unit.h"

#include <stdbool.h>

#define MS NS_PER_MS
#define TICK_NS (4 * MS)

TEST(the_worked_example)
{
    assert_int_equal(first_tick_weight_ns(1 * MS, TICK_NS), 4 * MS);
    assert_int_equal(first_tick_weight_ns(9 * MS, TICK_NS), 9 * MS);
    uint64_t weighed_ns = 6 * MS;
    assert_int_equal(kernel_tick_weight_ns(&weighed_ns, 16 * MS, TICK_NS, MS), 10 * MS);
    assert_int_equal(weighed_ns, 16 * MS);
    assert_float_equal(share_error_percent(2500, 0), 1.96, 1e-4);
    assert_float_equal(share_error_percent(2500, 0.1), 11.96, 1e-4);
    assert_float_equal(wait_error_s(100 * (double)wait_variance_ms2(0, 100 * MS)), 1.96, 1e-4);
}

TEST(an_error_is_unknown_or_at_most_everything)
{
    assert_true(isnan(share_error_percent(0, 0)) && isnan(share_error_percent(100, NAN)));
    assert_float_equal(share_error_percent(100, 1), 100, 0);
}

TEST(a_tick_in_the_kernel_takes_a_bounded_part_of_the_past)
{
    uint64_t weighed_ns = 0;
    assert_int_equal(kernel_tick_weight_ns(&weighed_ns, 1000 * MS, TICK_NS, MS), 256 * MS);
    assert_int_equal(kernel_tick_weight_ns(&weighed_ns, 1004 * MS, TICK_NS, MS), 5 * MS);
    weighed_ns = 1100 * MS;
    assert_int_equal(kernel_tick_weight_ns(&weighed_ns, 1008 * MS, TICK_NS, MS), 0);
    assert_int_equal(weighed_ns, 1009 * MS);
}

TEST(threads_of_any_length_weigh_their_time_on_average)
{
    enum { THREADS = 20000 };
    uint64_t seed = 1;
    for (uint64_t life_ns = MS / 2; life_ns < 20 * MS; life_ns *= 3) {
        uint64_t sum_ns = 0;
        for (int thread = 0; thread < THREADS; thread++) {
            uint64_t first_ns = random_next(&seed) % TICK_NS;
            if (first_ns < life_ns)
                sum_ns += first_tick_weight_ns(first_ns, TICK_NS) + (life_ns - first_ns) / TICK_NS * TICK_NS;
        }
        assert_in_range(sum_ns / THREADS, life_ns * 94 / 100, life_ns * 106 / 100);
    }
}

// A job spends `first_ns` of each period at one wait. Each look stands for half the interval on either side.
static bool covers_wait(uint64_t first_ns, uint64_t period_ns, uint64_t *seed)
{
    uint64_t start_ns = random_next(seed) % period_ns, now_ns = start_ns, before_ns = 0, found_ns = 0;
    uint64_t variance_ms2 = 0;
    while (now_ns < start_ns + 10000 * MS) {
        uint64_t after_ns = (50 * MS + random_next(seed) % (100 * MS)) / 2;
        if (now_ns % period_ns < first_ns) {
            found_ns += before_ns + after_ns;
            variance_ms2 += wait_variance_ms2(0, before_ns) + wait_variance_ms2(before_ns, after_ns);
        }
        now_ns += 2 * after_ns;
        before_ns = after_ns;
    }
    double true_ns = (double)(now_ns - start_ns) * (double)first_ns / (double)period_ns;
    return fabs((double)found_ns - true_ns) / 1e9 <= wait_error_s((double)variance_ms2);
}

TEST(the_error_of_a_wait_covers_any_rhythm)
{
    static const uint64_t periods_ms[] = {1, 4, 50, 70, 100, 120, 200, 1000};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(periods_ms); i++) {
        for (uint64_t tenths = 1; tenths < 10; tenths += 4) {
            int covered = 0;
            for (int run = 0; run < 500; run++)
                covered += covers_wait(periods_ms[i] * MS * tenths / 10, periods_ms[i] * MS, &seed);
            assert_in_range(covered, 450, 500);
        }
    }
}

// The share of the last minute of ten that goes to samples of this cost.
static double late_share(uint64_t cost_ns)
{
    struct thinning thinning = {0};
    uint64_t seed = 1, spent_ns = 0;
    for (uint64_t now_ns = 0; now_ns < 600 * NS_PER_S;) {
        uint32_t skips = thinning_skips(&thinning, cost_ns, TICK_NS, random_next(&seed));
        assert_true(!skips || now_ns >= 10 * NS_PER_S);
        spent_ns += now_ns >= 540 * NS_PER_S ? cost_ns : 0;
        now_ns += (1 + skips) * TICK_NS;
    }
    return (double)spent_ns / (60 * NS_PER_S);
}

TEST(only_costly_samples_are_thinned_and_only_after_ten_seconds)
{
    assert_float_equal(late_share(8 * NS_PER_US), 0.002, 1e-5);
    for (uint64_t cost_ns = 25 * NS_PER_US; cost_ns <= 400 * NS_PER_US; cost_ns *= 2)
        assert_float_equal(late_share(cost_ns), 0.0023, 0.0003);
}

TEST(a_hurry_thins_at_once_and_passes)
{
    struct thinning thinning = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++)
        thinning_skips(&thinning, 100 * NS_PER_US, TICK_NS, random_next(&seed));
    thinning_hurry(&thinning);
    int samples = 0;
    while (thinning_skips(&thinning, 100 * NS_PER_US, TICK_NS, random_next(&seed)))
        samples++;
    assert_in_range(thinning.ticks, 1500, 1506);
    assert_in_range(samples, 90, 110);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_example),
        cmocka_unit_test(an_error_is_unknown_or_at_most_everything),
        cmocka_unit_test(a_tick_in_the_kernel_takes_a_bounded_part_of_the_past),
        cmocka_unit_test(threads_of_any_length_weigh_their_time_on_average),
        cmocka_unit_test(the_error_of_a_wait_covers_any_rhythm),
        cmocka_unit_test(only_costly_samples_are_thinned_and_only_after_ten_seconds),
        cmocka_unit_test(a_hurry_thins_at_once_and_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
