#include "analysis/threads/cores.h"

#include "fixture.h"

// Logical cores 0 and 2 are one physical core, and so are 1 and 3.
static struct profile *smt_profile(void)
{
    struct profile *profile = job_profile();
    for (uint32_t core = 0; core < 4; core++)
        ADD(profile, ROW_CORE, core, 1, core + 1, core % 2 + 1);
    add_end(profile, 10, 10);
    return profile;
}

static uint32_t add_life(struct profile *profile, uint32_t tid, uint64_t start_s, uint64_t end_s)
{
    uint32_t thread = DEFINE(profile, ROW_THREAD, thread, start_s * SECOND_US, 1, tid);
    ADD(profile, ROW_THREAD_USE, thread_use, end_s * SECOND_US, .thread = thread, .ended = 1);
    return thread;
}

static void add_stay(struct profile *profile, uint32_t thread, uint32_t core, double seconds)
{
    ADD(profile, ROW_SAMPLE, sample, .thread = thread, .cpu_number = core + 1, .count = 1,
        .weight = (uint64_t)(seconds * SECOND_US));
}

static void expect(const struct profile *profile, double busy, double moved, double sharing)
{
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet affinity = query_run(analysis, &affinity_table);
    ASSERT_NEAR(sheet_number(&affinity, 0, "busy_threads"), busy);
    ASSERT_NEAR(sheet_number(&affinity, 0, "moved_threads"), moved);
    ASSERT_NEAR(sheet_number(&affinity, 0, "smt_threads"), sharing);
}

TEST(siblings_share_only_while_both_live_and_are_busy)
{
    AUTO(profile_free) struct profile *profile = smt_profile();
    add_stay(profile, add_life(profile, 100, 0, 4), 0, 4);
    add_stay(profile, add_life(profile, 101, 0, 10), 1, 10);
    add_stay(profile, add_life(profile, 102, 5, 10), 2, 5);
    add_stay(profile, add_life(profile, 103, 0, 10), 3, 0.1);
    expect(profile, 3, 0, 0);
    add_stay(profile, add_life(profile, 104, 2, 8), 3, 6);
    expect(profile, 4, 0, 2);
}

TEST(a_moment_before_binding_is_no_move)
{
    AUTO(profile_free) struct profile *profile = smt_profile();
    uint32_t thread = add_life(profile, 100, 0, 10);
    add_stay(profile, thread, 0, 0.004);
    add_stay(profile, thread, 1, 8);
    expect(profile, 1, 0, 0);
    add_stay(profile, thread, 0, 1);
    expect(profile, 1, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(siblings_share_only_while_both_live_and_are_busy),
        cmocka_unit_test(a_moment_before_binding_is_no_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
