#include "analysis/job/resources.h"
#include "analysis/fixture.h"

static void add_reading(struct profile *profile, uint32_t rank, uint64_t end_ms, uint64_t span_ms,
                        uint64_t cpu_ms, uint64_t memory_mib)
{
    uint64_t kib = memory_mib * MIB_KIB;
    ADD(profile, ROW_READING, reading, end_ms * 1000, span_ms * 1000, cpu_ms * 1000, 0, kib, kib, kib,
        .rank = rank);
}

static double mib(const struct sheet *memory, const char *key)
{
    return sheet_number(memory, 0, key) / (1 << 20);
}

TEST(statistics_are_weighted_by_time)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_reading(profile, 1, 100, 100, 200, 100);
    add_reading(profile, 1, 400, 300, 300, 20);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free)
    struct sheet cpu = query_run(analysis, &cpu_table), memory = query_run(analysis, &memory_table);
    ASSERT_NEAR(sheet_number(&cpu, 0, "mean"), 125);
    ASSERT_NEAR(sheet_number(&cpu, 0, "sd"), sqrt(1875));
    ASSERT_NEAR(sheet_number(&cpu, 0, "limit"), 400);
    ASSERT_NEAR(mib(&memory, "mean"), 40);
}

TEST(a_short_last_slice_sets_no_extreme_but_the_kernels_peak_does)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_reading(profile, 1, 100, 100, 90, 10);
    add_reading(profile, 1, 200, 100, 110, 30);
    add_reading(profile, 1, 201, 1, 4, 0);
    ADD(profile, ROW_END, end, 201000, 204000, .peak_kib = 500 * MIB_KIB, .rank = 1);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free)
    struct sheet cpu = query_run(analysis, &cpu_table), memory = query_run(analysis, &memory_table);
    ASSERT_NEAR(sheet_number(&cpu, 0, "max"), 110);
    ASSERT_NEAR(sheet_number(&cpu, 0, "sd"), 10);
    ASSERT_NEAR(mib(&memory, "min"), 10);
    ASSERT_NEAR(mib(&memory, "mean"), 20);
    ASSERT_NEAR(mib(&memory, "max"), 500);
}

TEST(a_sliver_of_one_rank_is_not_the_memory_of_a_slice)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    struct rank second = *profile_rank(profile, 1);
    second.number = 1;
    profile_define(profile, ROW_RANK, &second);
    add_reading(profile, 1, 100, 100, 100, 40);
    add_reading(profile, 1, 200, 100, 100, 0);
    add_reading(profile, 2, 101, 101, 100, 40);
    add_reading(profile, 2, 190, 89, 89, 0);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet memory = query_run(analysis, &memory_table);
    ASSERT_NEAR(mib(&memory, "min"), 80);
    ASSERT_NEAR(mib(&memory, "mean"), 80);
}

TEST(change_within_the_only_slice_has_no_known_deviation)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_reading(profile, 1, 100, 100, 100, 10);
    ADD(profile, ROW_END, end, 100000, 100000, .peak_kib = 50 * MIB_KIB, .rank = 1);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet memory = query_run(analysis, &memory_table);
    assert_true(isnan(mib(&memory, "sd")));
}

TEST(ranks_add_up_on_one_clock)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    struct rank late = *profile_rank(profile, 1);
    late.number = 1;
    late.start_epoch_us = 100000;
    uint32_t second = profile_define(profile, ROW_RANK, &late);
    for (uint64_t end_ms = 100; end_ms <= 400; end_ms += 100)
        add_reading(profile, 1, end_ms, 100, 100, 10);
    add_reading(profile, second, 200, 200, 200, 50);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free)
    struct sheet cpu = query_run(analysis, &cpu_table), memory = query_run(analysis, &memory_table);
    ASSERT_NEAR(sheet_number(&cpu, 0, "min"), 100);
    ASSERT_NEAR(sheet_number(&cpu, 0, "mean"), 150);
    ASSERT_NEAR(sheet_number(&cpu, 0, "max"), 200);
    ASSERT_NEAR(sheet_number(&cpu, 0, "limit"), 400);
    ASSERT_NEAR(mib(&memory, "max"), 60);
}

TEST(each_ending_has_its_name)
{
    static const struct {
        uint32_t ending;
        const char *name, *known_key;
    } cases[] = {{ENDING_EXIT, "exit", "exit_code"},
                 {ENDING_SIGNAL, "signal", "signal"},
                 {ENDING_OUT_OF_MEMORY, "out_of_memory", "signal"},
                 {ENDING_UNWITNESSED, "without_notice"},
                 {999, "without_notice"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(profile_free) struct profile *profile = job_profile();
        ADD(profile, ROW_END, end, SECOND_US, .rank = 1, .ending = cases[i].ending, .code = 9);
        ANALYSE(analysis, profile, 0);
        AUTO(sheet_free) struct sheet job = query_run(analysis, &job_table);
        assert_string_equal(sheet_text(&job, 0, "ending"), cases[i].name);
        assert_int_equal(!isnan(sheet_number(&job, 0, "exit_code")) + !isnan(sheet_number(&job, 0, "signal")),
                         cases[i].known_key != NULL);
        if (cases[i].known_key)
            ASSERT_NEAR(sheet_number(&job, 0, cases[i].known_key), 9);
    }
}

TEST(a_job_with_no_reading_has_unknown_totals)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    VEC_PUSH(&profile->live_ranks, 1);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free)
    struct sheet job = query_run(analysis, &job_table), memory = query_run(analysis, &memory_table);
    assert_string_equal(sheet_text(&job, 0, "ending"), "running");
    ASSERT_NEAR(sheet_number(&job, 0, "complete"), 0);
    assert_true(isnan(sheet_number(&job, 0, "wall_s")) && isnan(sheet_number(&job, 0, "user_s")));
    assert_true(isnan(sheet_number(&memory, 0, "max")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_are_weighted_by_time),
        cmocka_unit_test(a_short_last_slice_sets_no_extreme_but_the_kernels_peak_does),
        cmocka_unit_test(a_sliver_of_one_rank_is_not_the_memory_of_a_slice),
        cmocka_unit_test(change_within_the_only_slice_has_no_known_deviation),
        cmocka_unit_test(ranks_add_up_on_one_clock),
        cmocka_unit_test(each_ending_has_its_name),
        cmocka_unit_test(a_job_with_no_reading_has_unknown_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
