#include "analysis/mpi/balance.h"
#include "analysis/code/hotspots.h"
#include "analysis/fixture.h"
#include "analysis/mpi/late_step.h"
#include "analysis/mpi/rank_times.h"
#include "channel/mpi_counters.h"
#include "profile/narrow.h"

// Returns its main thread.
static uint32_t add_rank(struct profile *profile, uint32_t number, double wall_s, double starved_s)
{
    uint32_t rank = DEFINE(profile, ROW_RANK, rank, .number = number);
    uint32_t thread =
        DEFINE(profile, ROW_THREAD, thread, .process = DEFINE(profile, ROW_PROCESS, process, .rank = rank));
    ADD(profile, ROW_THREAD_USE, thread_use, .thread = thread, .starved_us = starved_s * SECOND_US,
        .is_main = 1);
    ADD(profile, ROW_END, end, wall_s * SECOND_US, .rank = rank);
    return thread;
}

static void add_mpi(struct profile *profile, uint32_t thread, double seconds, uint64_t flags)
{
    uint32_t tally = DEFINE(profile, ROW_TALLY, tally, flags, thread, TALLY_MPI_SITE,
                            profile_intern(profile, "MPI_X"), .forms = profile_intern(profile, SITE_FORMS));
    ADD(profile, ROW_COUNT, count, 0, seconds * 1e9, tally, SITE_TIME);
}

// A rank of a job of 12 s, of which the first is MPI_Init.
static void add_worker(struct profile *profile, uint32_t number, double work_s, double blocked_s,
                       double starved_s)
{
    uint32_t thread = add_rank(profile, number, 12, starved_s);
    add_time(profile, thread, STATE_RUNNING, 1, "main:3 setup:20");
    add_time(profile, thread, STATE_RUNNING, work_s - 1, "main:4 solve:30 memcpy");
    add_time(profile, thread, STATE_DISK, blocked_s, "main:5 save:40 write");
    add_mpi(profile, thread, 1, SITE_STARTS_OR_ENDS_MPI);
    add_mpi(profile, thread, 11 - work_s - blocked_s - starved_s, 0);
}

static void check_verdict(const struct profile *profile, const char *cause, const char *function,
                          double saving_s)
{
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet balance = query_run(analysis, &balance_table);
    assert_string_equal(sheet_text(&balance, 0, "cause"), cause);
    assert_string_equal(sheet_text(&balance, 0, "function") ?: "", function);
    assert_string_equal(sheet_text(&balance, 0, "slow_ranks"), "2");
    ASSERT_NEAR(sheet_number(&balance, 0, "saving_s"), saving_s);
    ASSERT_NEAR(sheet_number(&balance, 0, "load_balance_percent"), 10 * (10 - saving_s));
    ASSERT_NEAR(sheet_number(&balance, 0, "communication_percent"), 100 * 10 / 11.0);
}

TEST(each_cause_is_told_from_the_others)
{
    const struct {
        double work_s, blocked_s, starved_s;
        const char *cause, *function;
    } cases[] = {{10, 0, 0, "work", "solve"}, {2, 8, 0, "blocked", "save"}, {2, 0, 8, "starved", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(profile_free) struct profile *profile = profile_new();
        add_worker(profile, 2, cases[i].work_s, cases[i].blocked_s, cases[i].starved_s);
        for (uint32_t number = 3; number < 6; number++)
            add_worker(profile, number, 2, 0, 0);
        check_verdict(profile, cases[i].cause, cases[i].function, 6);
    }
}

TEST(a_machine_that_is_crowded_for_all_does_not_hide_uneven_work)
{
    AUTO(profile_free) struct profile *profile = profile_new();
    add_worker(profile, 1, 1, 0, 3);
    add_worker(profile, 2, 2.5, 0, 7.5);
    check_verdict(profile, "work", "solve", 3);
}

// Of 100 calls. Their tallies have only the nearest caller, as the probe's do.
static void add_meeting(struct profile *profile, uint32_t thread, const char *path, double seconds,
                        bool is_sampled)
{
    uint32_t caller = add_stack(profile, path), name = profile_intern(profile, "MPI_Barrier");
    uint32_t function = DEFINE(profile, ROW_FUNCTION, function, name, .flags = FUNCTION_MPI);
    uint32_t site = DEFINE(profile, ROW_STACK, stack, 0, profile_stack(profile, caller)->frame);
    uint32_t calls = DEFINE(profile, ROW_TALLY, tally, 0, thread, TALLY_MPI_SITE, name, site,
                            .forms = profile_intern(profile, SITE_FORMS));
    uint32_t durations = DEFINE(profile, ROW_TALLY, tally, 0, thread, TALLY_MPI_DURATIONS, name, site,
                                .forms = profile_intern(profile, "ssss"));
    ADD(profile, ROW_COUNT, count, 0, 100, calls, SITE_CALLS);
    ADD(profile, ROW_COUNT, count, 0, seconds * 1e9, calls, SITE_TIME);
    ADD(profile, ROW_COUNT, count, 0, 100, durations, DURATION_CALLS);
    if (is_sampled)
        ADD(profile, ROW_SAMPLE, sample, .thread = thread, .weight = seconds * SECOND_US,
            .stack = DEFINE(profile, ROW_STACK, stack, caller, DEFINE(profile, ROW_FRAME, frame, function)));
}

TEST(the_late_step_is_the_code_since_the_previous_meeting)
{
    const struct {
        const char *even, *brief, *uneven, *wait;
        bool is_brief_sampled;
    } cases[] = {
        {"main:3 even:20", "main:4", "main:5 uneven:30", "main:6"},
        {"main:4 even:20", "main:5", "main:6 uneven:30", "main:3"},
        {"main:3 even:20", "main:3 even:21", "main:4 uneven:30", "main:4 uneven:31"},
        {"main:3 even:20", "main:4 sum:40", "main:5 uneven:30", "main:6 sum:40", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(profile_free) struct profile *profile = profile_new();
        uint32_t thread = add_rank(profile, 0, 10, 0);
        add_time(profile, thread, STATE_RUNNING, 5, cases[i].even);
        add_meeting(profile, thread, cases[i].brief, 0.01, cases[i].is_brief_sampled);
        add_time(profile, thread, STATE_RUNNING, 3, cases[i].uneven);
        add_meeting(profile, thread, cases[i].wait, 2, true);
        ANALYSE(analysis, profile, 0);
        AUTO(alloc_free) bool *is_in_step = late_step_find(analysis);
        assert_non_null(is_in_step);
        assert_false(is_in_step[add_stack(profile, cases[i].even)]);
        assert_true(is_in_step[add_stack(profile, cases[i].uneven)]);
    }
}

TEST(a_thread_that_only_communicates_does_not_stand_for_its_rank)
{
    AUTO(profile_free) struct profile *profile = profile_new();
    add_worker(profile, 0, 10, 0, 0);
    add_mpi(profile, add_thread(profile, 7, 0), 12, 0);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet ranks = query_run(analysis, &ranks_table);
    ASSERT_NEAR(sheet_number(&ranks, 0, "compute_s"), 10);
    ASSERT_NEAR(sheet_number(&ranks, 0, "mpi_s"), 14);
}

TEST(spreads_and_selections_agree_with_sums_made_by_hand)
{
    enum { RANKS = 5, FIRST_KEPT = 2 };
    for (uint64_t seed = 0; seed < 4000;) {
        AUTO(profile_free) struct profile *profile = profile_new();
        double solve_s[RANKS] = {0};
        for (uint32_t number = 0; number < RANKS; number++)
            add_time(profile, add_rank(profile, number, 100, 0), STATE_RUNNING, 1, "main:2 solve:9 memcpy");
        for (int i = 0; i < 12; i++) {
            uint32_t number = random_next(&seed) % RANKS, seconds = 1 + random_next(&seed) % 5;
            add_time(profile, number + 1, STATE_RUNNING, seconds,
                     i % 2 ? "main:2 solve:9" : "main:3 solve:10");
            solve_s[number] += seconds;
        }
        for (uint32_t first = 0; first <= FIRST_KEPT; first += FIRST_KEPT) {
            assert_null(profile_keep_ranks(profile, first ? "2-9" : "0-4"));
            double least_s = INFINITY, most_s = 0, sum_s = 0;
            for (uint32_t number = first; number < RANKS; number++) {
                least_s = fmin(least_s, solve_s[number]);
                most_s = fmax(most_s, solve_s[number]);
                sum_s += solve_s[number];
            }
            ANALYSE(analysis, profile, 0);
            AUTO(sheet_free) struct sheet functions = query_run(analysis, &functions_table);
            ASSERT_NEAR(look_up(&functions, "name", "solve", "rank_min_s"), least_s);
            ASSERT_NEAR(look_up(&functions, "name", "solve", "rank_mean_s"), sum_s / (RANKS - first));
            ASSERT_NEAR(look_up(&functions, "name", "solve", "rank_max_s"), most_s);
            if (most_s > 0)
                ASSERT_NEAR(solve_s[(int)look_up(&functions, "name", "solve", "max_rank")], most_s);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cause_is_told_from_the_others),
        cmocka_unit_test(a_machine_that_is_crowded_for_all_does_not_hide_uneven_work),
        cmocka_unit_test(the_late_step_is_the_code_since_the_previous_meeting),
        cmocka_unit_test(a_thread_that_only_communicates_does_not_stand_for_its_rank),
        cmocka_unit_test(spreads_and_selections_agree_with_sums_made_by_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
