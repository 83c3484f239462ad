#include "analysis/diff/comparison.h"
#include "analysis/diff/noise.h"
#include "fixture.h"

enum { FUNCTIONS = 30, MOST_RUNS = 5, TICK_US = 4000 };

static double uniform(uint64_t *seed)
{
    return ((double)(random_next(seed) >> 11) + 0.5) * 0x1p-53;
}

static double normal(uint64_t *seed)
{
    return sqrt(-2 * log(uniform(seed))) * cos(2 * M_PI * uniform(seed));
}

// Function N takes 1/N of a second, but the first `first_s`. The machine's speed varies from run to run and
// each function's apart from that, and what is recorded is a number of samples.
static struct analysis *simulate_run(double first_s, uint64_t *seed)
{
    struct profile *profile = job_profile();
    uint32_t thread = add_thread(profile, 100, 0);
    double machine = exp(0.04 * normal(seed)), sum_s = 0;
    for (int i = 1; i <= FUNCTIONS; i++) {
        double seconds = (i == 1 ? first_s : 1.0 / i) * machine * exp(0.04 * normal(seed));
        double ticks = seconds * SECOND_US / TICK_US;
        AUTO(text_free) char *path = text_format("main:1 work%d:%d", i, 10 * i);
        add_time(profile, thread, STATE_RUNNING,
                 fmax(0, round(ticks + sqrt(ticks) * normal(seed))) * TICK_US / SECOND_US, path);
        sum_s += seconds;
    }
    add_end(profile, sum_s, sum_s);
    return analysis_new(profile, &(struct selection){0});
}

static struct comparison compare(size_t runs, double before_s, double after_s, uint64_t *seed)
{
    struct analysis *all[2 * MOST_RUNS];
    for (size_t i = 0; i < 2 * runs; i++)
        all[i] = simulate_run(i < runs ? before_s : after_s, seed);
    struct comparison comparison = comparison_new((struct side[]){{all, runs}, {all + runs, runs}});
    for (size_t i = 0; i < 2 * runs; i++) {
        struct profile *profile = (struct profile *)all[i]->profile;
        analysis_free(&all[i]);
        profile_free(&profile);
    }
    return comparison;
}

TEST(critical_values_are_those_of_the_tables)
{
    ASSERT_NEAR(noise_critical_value(0.05, 0), 1.960);
    ASSERT_NEAR(noise_critical_value(0.05, 1), 12.706);
    ASSERT_NEAR(noise_critical_value(0.01, 4), 4.604);
    ASSERT_NEAR(noise_critical_value(0.001, 9), 4.781);
}

TEST(the_same_work_raises_an_alarm_anywhere_at_most_one_time_in_20)
{
    enum { TRIALS = 300 };
    uint64_t seed = 1;
    for (size_t runs = 2; runs <= MOST_RUNS; runs += 3) {
        int alarms = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            AUTO(comparison_free) struct comparison comparison = compare(runs, 1, 1, &seed);
            bool has_alarm = false;
            VEC_EACH (topic, &comparison.topics)
                has_alarm |=
                    topic->changes.row_count && sheet_row(&topic->changes, 0)[CHANGE_IS_REAL].number != 0;
            alarms += has_alarm;
        }
        assert_in_range(alarms, 0, TRIALS / 20);
    }
}

TEST(a_real_gain_is_found_and_blamed_on_its_function)
{
    enum { TRIALS = 40 };
    uint64_t seed = 1;
    int found = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        AUTO(comparison_free) struct comparison comparison = compare(MOST_RUNS, 1, 0.3, &seed);
        const struct sheet *outcome = &comparison.outcome;
        assert_string_equal(sheet_text(&comparison.topics.items[TOTAL_TOPICS].changes, 0, "name"), "work1");
        assert_string_equal(sheet_text(&comparison.topics.items[TOTAL_TOPICS].changes, 0, "verdict"), "less");
        found += sheet_number(outcome, 0, "speedup_low") > 1 && sheet_number(outcome, 0, "cause_row") == 0;
    }
    assert_in_range(found, TRIALS * 9 / 10, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_are_those_of_the_tables),
        cmocka_unit_test(the_same_work_raises_an_alarm_anywhere_at_most_one_time_in_20),
        cmocka_unit_test(a_real_gain_is_found_and_blamed_on_its_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
