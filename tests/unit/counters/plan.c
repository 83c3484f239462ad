#include "hardware/counters/plan.h"

#include "base/compiler.h"
#include "hardware/counters/papi.h"
#include "hardware/counters/set.h"
#include "unit.h"

#include <string.h>

static struct plan plan;

static size_t set_of(const char *label)
{
    for (size_t i = 0; i < plan.counter_count; i++)
        if (strcmp(plan.counters[i].label, label) == 0)
            return plan.counters[i].set;
    fail();
    return 0;
}

TEST(braces_stay_together_and_sets_stay_small)
{
    assert_true(plan_parse("r1,r2,r3,{r4,r5,faults},r6,cs,cpu-clock", &plan));
    assert_int_equal(set_of("r1"), set_of("r6"));
    assert_int_equal(set_of("r4"), set_of("r5"));
    assert_int_not_equal(set_of("r4"), set_of("r1"));
    assert_int_equal(set_of("faults"), set_of("cs"));
    assert_int_not_equal(set_of("faults"), set_of("r4"));
    assert_int_not_equal(set_of("faults"), set_of("cpu-clock"));
}

TEST(modes_add_up)
{
    struct event event;
    assert_int_equal(event_encode("r1:k:u", &event), PROBLEM_NONE);
    assert_true(event.counts_user && event.counts_kernel);
    enum counter_problem problem = event_encode("PERF_COUNT_SW_PAGE_FAULTS:k=1:u=0", &event);
    assert_true(problem == PROBLEM_NO_LIBPFM || (!problem && !event.counts_user && event.counts_kernel));
}

TEST(any_text_gives_a_plan_or_a_message)
{
    static const char *const pieces[] = {
        "os", "cache", "r1", "cs", "{", "}",  ",", ",", ",", "+",  "+r2+r3+r4+r5",      "*",
        "2*", "=",     "a=", "|",  "/", ":u", "?", " ", "-", "\n", "software/config=2/"};
    uint64_t seed = 0;
    for (int round = 0; round < 3000; round++) {
        char text[512] = "", *end = text;
        for (uint64_t count = random_next(&seed) % 12; count > 0; count--)
            end = stpcpy(end, pieces[random_next(&seed) % COUNT_OF(pieces)]);
        *plan.message = 0;
        bool is_parsed = plan_parse(text, &plan);
        assert_int_equal(is_parsed, !*plan.message);
        struct counter_set set;
        for (size_t i = 0; is_parsed && i < plan.set_count; i++) {
            assert_true(set_gather(&plan, i, &set));
            assert_in_range(set.event_count, set.counter_count, SET_MAX_EVENTS);
        }
    }
}

TEST(a_preset_must_be_a_weighted_sum)
{
    long weights[PRESET_MAX_TERMS];
    assert_true(papi_postfix_weights("N0|N1|2|*|+|3|N2|N0|-|*|-|", weights));
    assert_memory_equal(weights, ((long[]){4, 2, -3, 0}), sizeof(long[4]));
    static const char *const others[] = {"",       "N0|N1|*|", "N0|N1|/|", "N0|1|+|",
                                         "N0|N1|", "+|",       "N12|",     "N0|#|*|"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(papi_postfix_weights(others[i], weights));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(braces_stay_together_and_sets_stay_small),
        cmocka_unit_test(modes_add_up),
        cmocka_unit_test(any_text_gives_a_plan_or_a_message),
        cmocka_unit_test(a_preset_must_be_a_weighted_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
