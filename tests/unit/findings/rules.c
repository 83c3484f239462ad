// What real programs cannot show on every machine: hardware counters, and the edges of the rules.
#include "analysis/findings/findings.h"
#include "analysis/fixture.h"
#include "channel/regions.h"
#include "core/match.h"
#include "hardware/nvidia/nvml.h"

// The ids, with a space after each.
static void expect(const struct profile *profile, const char *ids)
{
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet findings = query_run(analysis, &findings_table);
    for (size_t row = 0; row < findings.row_count; row++) {
        const char *id = sheet_text(&findings, row, "id");
        assert_int_equal(strncmp(ids, id, strlen(id)), 0);
        ids += strlen(id) + 1;
    }
    assert_string_equal(ids, "");
}

static struct profile *busy_profile(double wall_s, double cpu_s, const char *path)
{
    struct profile *profile = job_profile();
    add_time(profile, add_thread(profile, 100, (uint64_t)(cpu_s * SECOND_US)), STATE_RUNNING, cpu_s, path);
    add_end(profile, wall_s, cpu_s);
    return profile;
}

static void expect_of_counts(double cpu_s, uint64_t loads, uint64_t misses, double ipc, const char *ids)
{
    AUTO(profile_free) struct profile *profile = busy_profile(cpu_s, cpu_s, "main:3");
    uint64_t cycles = (uint64_t)(cpu_s * 3e9), instructions = (uint64_t)(ipc * (double)cycles);
    uint32_t tally = DEFINE(profile, ROW_TALLY, tally, .thread = 1, .kind = TALLY_RUN_EVENTS,
                            .name = profile_intern(profile, "llc_loads\nllc_misses\ncycles\ninstructions"),
                            .forms = profile_intern(profile, "sssssss"));
    const uint64_t values[] = {1, 1, 1, [EVENTS_FIRST] = loads, misses, cycles, instructions};
    for (uint32_t counter = 0; counter < COUNT_OF(values); counter++)
        ADD(profile, ROW_COUNT, count, .value = values[counter], .tally = tally, .counter = counter);
    expect(profile, ids);
}

TEST(cache_misses_must_be_many_and_stall_the_core)
{
    expect_of_counts(10, 200000000, 150000000, 0.2, "cache-misses ");
    expect_of_counts(10, 2000000, 1500000, 0.2, "");
    expect_of_counts(10, 2000000000, 150000000, 0.2, "");
    expect_of_counts(10, 200000000, 150000000, 2, "");
}

// `memory chasing` and its twin, from tests/programs/findings: their measured times, and what Cachegrind
// counts for them with a 1 MiB cache before one of 32 MiB. One miss at a time makes for few in a second.
TEST(a_chain_of_misses_is_found)
{
    expect_of_counts(1.37, 8358807, 7394754, 0.12, "cache-misses ");
    expect_of_counts(0.59, 5210, 5210, 0.64, "");
}

// It mostly sleeps, and grows by 10 MiB in each of 22 slices, and once by `jump_mib` more. Then the kernel
// takes `exit_s` to free that.
static void expect_growth(double starved_s, double exit_s, uint64_t jump_mib)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_thread(profile, 100, SECOND_US / 20);
    ADD(profile, ROW_THREAD_USE, thread_use, .starved_us = (uint64_t)(starved_s * SECOND_US), .thread = 1);
    for (uint64_t slice = 1; slice <= 22; slice++) {
        uint64_t kib = 1024 * (10 * slice + (slice > 12 ? jump_mib : 0));
        ADD(profile, ROW_READING, reading, .time_us = slice * 100000, .span_us = 100000, .rank = 1,
            .memory_min_kib = kib, .memory_mean_kib = kib, .memory_max_kib = kib);
    }
    uint64_t exit_us = (uint64_t)(exit_s * SECOND_US);
    ADD(profile, ROW_READING, reading, .time_us = 2200000 + exit_us, .span_us = exit_us, .rank = 1);
    ADD(profile, ROW_END, end, 2200000 + exit_us, SECOND_US / 20, .rank = 1);
    expect(profile, jump_mib ? "" : "memory-growth ");
}

TEST(growth_is_hidden_neither_by_a_slow_exit_nor_by_a_little_starving)
{
    expect_growth(0, 0.4, 0);
    expect_growth(0.15, 0.01, 0);
}

TEST(growth_that_is_mostly_one_jump_is_no_leak)
{
    expect_growth(0, 0.01, 220);
}

// Half of its 2 s are in the kernel, which gives it 100 MiB of 64 KiB pages 64 times.
TEST(a_fault_is_worth_a_page_of_the_machine_that_ran_the_job)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    ((struct rank *)table_row(&profile->tables[ROW_RANK], 1))->page_bytes = 64 << 10;
    add_time(profile, add_thread(profile, 100, 2 * SECOND_US), STATE_RUNNING, 2, "main:3");
    ADD(profile, ROW_END, end, 2 * SECOND_US, SECOND_US, SECOND_US, .peak_kib = 100 * MIB_KIB,
        .minor_faults = 64 * 1600, .rank = 1);
    expect(profile, "page-faults ");
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet findings = query_run(analysis, &findings_table);
    assert_non_null(strstr(sheet_text(&findings, 0, "text"), "about 64 times"));
}

TEST(findings_are_ranked_by_seconds)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t thread = add_thread(profile, 100, 10 * SECOND_US);
    add_time(profile, thread, STATE_RUNNING, 3, "main:3 __GI___libc_malloc sysmalloc");
    add_time(profile, thread, STATE_RUNNING, 7, "main:4 __memmove_avx_unaligned_erms");
    add_end(profile, 10, 10);
    expect(profile, "copy-heavy allocator-heavy ");
}

TEST(a_line_is_given_only_its_own_part)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t thread = add_thread(profile, 100, 10 * SECOND_US);
    add_time(profile, thread, STATE_RUNNING, 4, "main:3 malloc");
    add_time(profile, thread, STATE_RUNNING, 6, "main:4 malloc");
    add_end(profile, 10, 10);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet findings = query_run(analysis, &findings_table);
    assert_int_equal(sheet_number(&findings, 0, "line"), 4);
    assert_non_null(strstr(sheet_text(&findings, 0, "text"), "This line has the largest part, 60%."));
}

TEST(faster_code_is_no_help_to_a_job_that_waits)
{
    AUTO(profile_free) struct profile *busy = busy_profile(1, 1, "main:3 malloc");
    AUTO(profile_free) struct profile *waiting = busy_profile(100, 1, "main:3 malloc");
    AUTO(profile_free) struct profile *brief = busy_profile(0.3, 0.3, "main:3 malloc");
    expect(busy, "allocator-heavy ");
    expect(waiting, "");
    expect(brief, "");
}

TEST(starvation_of_no_known_thread_gets_no_advice)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    DEFINE(profile, ROW_RANK, rank, .cpu_limit_percent = 400, .period_us = 4000);
    ADD(profile, ROW_THREAD_USE, thread_use, .starved_us = 10 * SECOND_US);
    ADD(profile, ROW_GPU, gpu, .rank = 1, .uuid = profile_intern(profile, "GPU-1"), .number = 1);
    add_end(profile, 10, 0);
    expect(profile, "");
}

TEST(a_function_of_the_users_is_not_the_c_librarys)
{
    AUTO(profile_free) struct profile *profile = busy_profile(1, 1, "main:3 free:20");
    expect(profile, "");
}

// It is at its power limit for 9 s, at that share of its clock rate, and then too hot for `hot_s`.
static void expect_of_throttling(double clock_share, uint64_t hot_s, const char *ids)
{
    AUTO(profile_free) struct profile *profile = busy_profile(15, 15, "main:3");
    uint32_t uuid = profile_intern(profile, "GPU-1");
    ADD(profile, ROW_GPU, gpu, .rank = 1, .uuid = uuid, .number = 1, .flags = GPU_USED);
    ADD(profile, ROW_GPU_READING, gpu_reading, .throttled_us = 9 * SECOND_US,
        .throttle_reasons = THROTTLE_POWER_CAP, .known = GPU_KNOWS_THROTTLING | GPU_KNOWS_CLOCK, .rank = 1,
        .uuid = uuid, .slowed_us = (uint64_t)((1 - clock_share) * 9 * SECOND_US));
    ADD(profile, ROW_GPU_READING, gpu_reading, .throttled_us = hot_s * SECOND_US,
        .throttle_reasons = THROTTLE_HARDWARE_THERMAL, .known = GPU_KNOWS_THROTTLING, .rank = 1,
        .uuid = uuid);
    expect(profile, ids);
}

TEST(a_gpu_at_its_power_limit_is_merely_busy)
{
    expect_of_throttling(0.85, 1, "");
    expect_of_throttling(0.85, 4, "gpu-throttled ");
    expect_of_throttling(0.7, 0, "gpu-throttled ");
}

static void expect_of_time_limit(uint64_t limit_s, const char *ids)
{
    AUTO(profile_free) struct profile *profile = busy_profile(3600, 3600, "main:3");
    ADD(profile, ROW_ALLOCATION, allocation, .memory_mib = 150, .time_limit_s = limit_s, .rank = 1,
        .cpus = 1);
    expect(profile, ids);
}

TEST(an_allocation_that_fits_gets_no_advice)
{
    expect_of_time_limit(2 * 3600, "");
    expect_of_time_limit(48 * 3600, "allocation ");
}

// Eight threads on four cores, each of which runs and waits for a core for these shares of the 10 s.
static void expect_of_threads(double running, double starved, const char *ids)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    for (uint32_t tid = 100; tid < 108; tid++)
        ADD(profile, ROW_THREAD_USE, thread_use, .starved_us = (uint64_t)(starved * 10 * SECOND_US),
            .thread = add_thread(profile, tid, (uint64_t)(running * 10 * SECOND_US)));
    add_end(profile, 10, 80 * running);
    expect(profile, ids);
}

TEST(threads_that_often_block_behind_other_work_are_not_too_many)
{
    expect_of_threads(0.1, 0.6, "");
    expect_of_threads(0.1, 0.9, "oversubscribed ");
    expect_of_threads(0.45, 0.25, "oversubscribed ");
}

static void expect_advice_in_step(uint64_t job_cpus, const char *ending)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    for (uint32_t tid = 100; tid < 108; tid++)
        ADD(profile, ROW_THREAD_USE, thread_use, .starved_us = 5 * SECOND_US,
            .thread = add_thread(profile, tid, 5 * SECOND_US));
    add_end(profile, 10, 40);
    ADD(profile, ROW_ALLOCATION, allocation, .rank = 1, .cpus = 4, .job_cpus = job_cpus);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet findings = query_run(analysis, &findings_table);
    assert_int_equal(findings.row_count, 1);
    assert_true(ends_with(sheet_text(&findings, 0, "advice"), ending));
}

TEST(a_crowded_step_may_take_more_of_its_jobs_cores)
{
    expect_advice_in_step(32, "give srun --cpus-per-task=8.");
    expect_advice_in_step(4, "use 4 threads.");
    expect_advice_in_step(0, "use 4 threads.");
}

// It is busy for the whole run, and writes a tenth of what it reads.
static void expect_of_compressor(const char *line, bool is_whole_job, const char *ids)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    AUTO(text_free) char *words = text_copy(line);
    for (char *rest = words; strsep(&rest, " ");)
        continue;
    uint32_t command = profile_intern_bytes(profile, words, strlen(line) + 1);
    uint32_t process = DEFINE(profile, ROW_PROCESS, process, .rank = 1, .pid = 101, .command = command);
    if (is_whole_job)
        ((struct rank *)table_row(&profile->tables[ROW_RANK], 1))->command = command;
    ADD(profile, ROW_PROCESS_USE, process_use, 10 * SECOND_US, 10 * SECOND_US, .process = process,
        .threads = 1, .read_bytes = 1000, .written_bytes = 100);
    add_end(profile, 10, 10);
    expect(profile, ids);
}

TEST(a_compressor_is_slow_only_where_it_compresses_in_passing)
{
    expect_of_compressor("xz -k9e a", false, "slow-compressor ");
    expect_of_compressor("xz a", true, "slow-compressor ");
    expect_of_compressor("xz -9 a", true, "");
    expect_of_compressor("gzip --best a", true, "");
    expect_of_compressor("gzip -vt a.gz", false, "");
    expect_of_compressor("gzip -c1 a", false, "");
}

// Eight cores are asked for. All are busy for a part of the run, and one for the rest.
static void expect_cores(uint64_t parallel_s, const char *option)
{
    AUTO(profile_free) struct profile *profile = busy_profile(100, 100 + 7 * (double)parallel_s, "main:3");
    for (uint64_t second = 0; second < 100; second++)
        ADD(profile, ROW_READING, reading, (second + 1) * SECOND_US, SECOND_US,
            (second < parallel_s ? 8 : 1) * SECOND_US, .threads = 8, .rank = 1);
    ADD(profile, ROW_ALLOCATION, allocation, .memory_mib = 4000, .rank = 1, .cpus = 8, .cpus_per_task = 8);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet findings = query_run(analysis, &findings_table);
    assert_true(findings.row_count > 0);
    assert_non_null(strstr(sheet_text(&findings, findings.row_count - 1, "advice"), option));
}

TEST(cores_are_asked_for_by_what_they_save)
{
    expect_cores(2, "--cpus-per-task=1 ");
    expect_cores(10, "--cpus-per-task=4 ");
    expect_cores(90, "--cpus-per-task=8 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cache_misses_must_be_many_and_stall_the_core),
        cmocka_unit_test(a_chain_of_misses_is_found),
        cmocka_unit_test(growth_that_is_mostly_one_jump_is_no_leak),
        cmocka_unit_test(growth_is_hidden_neither_by_a_slow_exit_nor_by_a_little_starving),
        cmocka_unit_test(a_fault_is_worth_a_page_of_the_machine_that_ran_the_job),
        cmocka_unit_test(findings_are_ranked_by_seconds),
        cmocka_unit_test(a_line_is_given_only_its_own_part),
        cmocka_unit_test(faster_code_is_no_help_to_a_job_that_waits),
        cmocka_unit_test(starvation_of_no_known_thread_gets_no_advice),
        cmocka_unit_test(a_function_of_the_users_is_not_the_c_librarys),
        cmocka_unit_test(a_gpu_at_its_power_limit_is_merely_busy),
        cmocka_unit_test(threads_that_often_block_behind_other_work_are_not_too_many),
        cmocka_unit_test(a_crowded_step_may_take_more_of_its_jobs_cores),
        cmocka_unit_test(a_compressor_is_slow_only_where_it_compresses_in_passing),
        cmocka_unit_test(cores_are_asked_for_by_what_they_save),
        cmocka_unit_test(an_allocation_that_fits_gets_no_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
