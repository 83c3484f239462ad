#include "unit.h"

#include "base/clock.h"
#include "core/budget.h"

static void spend(struct budget *budget, uint64_t cpu_ns, uint64_t now_ns)
{
    budget_begin(budget);
    for (uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < start_ns + cpu_ns;)
        continue;
    budget_end(budget, now_ns);
}

TEST(debts_add_up_and_time_pays_them)
{
    struct budget budget = {0};
    uint64_t now_ns = 1000 * NS_PER_S; // idle time before the first use earns nothing
    spend(&budget, NS_PER_MS, now_ns);
    spend(&budget, NS_PER_MS, now_ns);
    uint64_t debt_ns = budget_debt_ns(&budget, now_ns);
    assert_true(debt_ns >= 2 * NS_PER_MS);
    assert_int_equal(budget_debt_ns(&budget, now_ns + NS_PER_MS * BUDGET_SHARE), debt_ns - NS_PER_MS);
    assert_int_equal(budget_debt_ns(&budget, now_ns + debt_ns * BUDGET_SHARE), 0);
}

TEST(only_a_second_slow_use_makes_a_pause)
{
    struct budget budget = {0};
    spend(&budget, NS_PER_MS, 0);
    assert_int_equal(budget_pause_ns(&budget), 0);
    spend(&budget, NS_PER_MS, 0);
    assert_true(budget_pause_ns(&budget) >= NS_PER_MS * BUDGET_SHARE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(debts_add_up_and_time_pays_them),
        cmocka_unit_test(only_a_second_slow_use_makes_a_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
