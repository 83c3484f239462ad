#include "hardware/counters/figures.h"

#include "base/compiler.h"
#include "unit.h"

// Calls, time enabled, time running, and the counts.
static const struct set_sum sums[] = {
    {"cycles\nbranches", {4, 100, 25, 1000, 50}},
    {"instructions\nbranches\nmispredicted", {4, 100, 50, 3000, 120, 30}},
    {"l1_loads\nl1_misses", {4, 100, 0, 0, 0}},
    {"cpu_s\nllc_loads\nllc_misses", {2, 0, 0, 5e8, 0, 0}},
};

static void expect(const char *label, double value, double share)
{
    struct counter_figure figure = figure_of_counter(sums, COUNT_OF(sums), 4, label);
    assert_true(isnan(value) ? isnan(figure.value) : figure.value == value);
    assert_true(figure.counted_share == share);
}

TEST(counts_are_scaled_from_the_set_that_ran_longest)
{
    expect("cycles", 4000, 0.25);
    expect("branches", 240, 0.5);
    expect("predicted", 180, 0.5);
}

TEST(a_ratio_needs_both_counts_in_one_set)
{
    expect("mispredicted_percent", 25, 0.5);
    expect("ipc", NAN, 0);
}

TEST(what_never_ran_is_unknown_and_not_zero)
{
    expect("l1_loads", NAN, 0);
    expect("l1_miss_percent", NAN, 0);
    expect("llc_miss_percent", NAN, 0);
}

TEST(calls_that_were_not_counted_are_marked)
{
    expect("cpu_s", 0.5, 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_scaled_from_the_set_that_ran_longest),
        cmocka_unit_test(a_ratio_needs_both_counts_in_one_set),
        cmocka_unit_test(what_never_ran_is_unknown_and_not_zero),
        cmocka_unit_test(calls_that_were_not_counted_are_marked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
