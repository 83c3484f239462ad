#include "analysis/code/hotspots.h"
#include "analysis/code/calls.h"
#include "analysis/fixture.h"
#include "analysis/threads/tasks.h"
#include "analysis/trust.h"
#include "core/buffer.h"

static struct profile *solver_profile(void)
{
    struct profile *profile = job_profile();
    uint32_t first = add_thread(profile, 100, 0), second = add_thread(profile, 101, SECOND_US);
    add_time(profile, first, STATE_RUNNING, 4, "main:3 solve:9 memcpy");
    add_time(profile, first, STATE_RUNNING, 2, "main:3 solve:10 solve:10 solve:12");
    add_time(profile, first, STATE_RUNNING, 1, "main:4 memcpy");
    add_time(profile, first, STATE_SLEEP, 50, "main:5 nanosleep");
    add_time(profile, second, STATE_RUNNING, 1, "[broken] memset");
    ADD(profile, ROW_SOURCE, source, 1, 8, profile_intern(profile, "{\n\t memcpy(a, b, n); \r\n"));
    add_end(profile, 60, 10);
    return profile;
}

TEST(unexplained_time_is_not_spread)
{
    AUTO(profile_free) struct profile *profile = solver_profile();
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free)
    struct sheet functions = query_run(analysis, &functions_table),
                 samples = query_run(analysis, &samples_table);
    assert_string_equal(sheet_text(&functions, 0, "name"), "memcpy");
    ASSERT_NEAR(sheet_number(&functions, 0, "self_percent"), 50);
    ASSERT_NEAR(sheet_number(&functions, 0, "own_line"), 9);
    assert_true(isnan(look_up(&functions, "name", "nanosleep", "self_s")));
    ASSERT_NEAR(sheet_number(&samples, 0, "unexplained_s"), 2);
    ASSERT_NEAR(sheet_number(&samples, 0, "count"), 2000);
    ASSERT_NEAR(sheet_number(&samples, 0, "rooted"), 1750);
}

TEST(library_time_lands_on_the_own_line)
{
    AUTO(profile_free) struct profile *profile = solver_profile();
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free)
    struct sheet own = query_run(analysis, &own_lines_table), lines = query_run(analysis, &lines_table);
    ASSERT_NEAR(sheet_number(&own, 0, "line"), 9);
    ASSERT_NEAR(sheet_number(&own, 0, "self_s"), 4);
    assert_string_equal(sheet_text(&own, 0, "source"), "memcpy(a, b, n);");
    assert_null(sheet_text(&own, 1, "source"));
    ASSERT_NEAR(sheet_number(&lines, 0, "line"), 12);

    ANALYSE(elsewhere, profile, .own_directories = {"/srv", sizeof "/srv"});
    AUTO(sheet_free) struct sheet none = query_run(elsewhere, &own_lines_table);
    assert_int_equal(none.row_count, 0);
}

TEST(a_selection_narrows_what_was_not_sampled)
{
    AUTO(profile_free) struct profile *profile = solver_profile();
    uint32_t child = DEFINE(profile, ROW_PROCESS, process, .rank = 1, .pid = 200);
    ADD(profile, ROW_PROCESS_USE, process_use, .cpu_us = 9ULL * SECOND_US, .process = child,
        .unsampled = UNSAMPLED_STATIC);
    ADD(profile, ROW_THREAD_USE, thread_use, .running_us = 2ULL * SECOND_US,
        .thread = DEFINE(profile, ROW_THREAD, thread, .process = child, .tid = 201));

    ANALYSE(all, profile, 0);
    ANALYSE(outside, profile, .thread = "101");
    ANALYSE(inside, profile, .thread = "201");
    AUTO(sheet_free)
    struct sheet whole = query_run(all, &unsampled_table), none = query_run(outside, &unsampled_table);
    AUTO(sheet_free) struct sheet part = query_run(inside, &unsampled_table);
    ASSERT_NEAR(sheet_number(&whole, 0, "cpu_s"), 9);
    assert_int_equal(none.row_count, 0);
    ASSERT_NEAR(sheet_number(&part, 0, "cpu_s"), 2);
    ASSERT_NEAR(sheet_number(&part, 0, "cpu_percent"), 100);
}

TEST(a_selection_narrows_the_samples)
{
    AUTO(profile_free) struct profile *profile = solver_profile();
    ANALYSE(analysis, profile, .thread = "101", .process = "app");
    assert_null(analysis_check_selection(analysis));
    AUTO(sheet_free) struct sheet functions = query_run(analysis, &functions_table);
    ASSERT_NEAR(look_up(&functions, "name", "memset", "self_percent"), 100);

    ANALYSE(nothing, profile, .thread = "10");
    AUTO(error_free) struct error *err = analysis_check_selection(nothing);
    assert_non_null(err);
}

TEST(callers_add_up_to_the_total)
{
    AUTO(profile_free) struct profile *profile = solver_profile();
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet of_memcpy = {0}, of_solve = {0}, unused = {0};
    assert_null(callers_table.build_for(analysis, "memcpy", &of_memcpy));
    ASSERT_NEAR(look_up(&of_memcpy, "function", "solve", "percent"), 80);
    assert_null(callers_table.build_for(analysis, "olv", &of_solve));
    assert_int_equal(of_solve.row_count, 1);
    ASSERT_NEAR(look_up(&of_solve, "function", "main", "time_s"), 6);
    AUTO(error_free) struct error *ambiguous = callers_table.build_for(analysis, "mem", &unused);
    assert_non_null(ambiguous);
}

TEST(the_tree_merges_lines_and_recursion)
{
    static const struct {
        const char *name;
        double depth, total_s;
    } expected[] = {{"main", 0, 7},   {"solve", 1, 6},    {"memcpy", 2, 4},
                    {"memcpy", 1, 1}, {"[broken]", 0, 1}, {"memset", 1, 1}};
    AUTO(profile_free) struct profile *profile = solver_profile();
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet tree = query_run(analysis, &tree_table);
    assert_int_equal(tree.row_count, COUNT_OF(expected));
    for (size_t row = 0; row < COUNT_OF(expected); row++) {
        assert_string_equal(sheet_text(&tree, row, "function"), expected[row].name);
        ASSERT_NEAR(sheet_number(&tree, row, "depth"), expected[row].depth);
        ASSERT_NEAR(sheet_number(&tree, row, "total_s"), expected[row].total_s);
    }
    sheet_keep_largest(&tree, "total_s", 2);
    assert_string_equal(sheet_text(&tree, 1, "function"), "solve");
}

TEST(random_stacks_agree_with_a_plain_count)
{
    enum { NAMES = 6 };
    for (uint64_t seed = 0; seed < 20000;) {
        AUTO(profile_free) struct profile *profile = job_profile();
        uint32_t thread = add_thread(profile, 100, 0);
        double self_s[NAMES] = {0}, total_s[NAMES] = {0};
        for (int sample = 0; sample < 40; sample++) {
            AUTO(buffer_free) struct buffer path = {0};
            int name = 0;
            for (uint64_t depth = 1 + random_next(&seed) % 8; depth; depth--) {
                name = (int)(random_next(&seed) % NAMES);
                buffer_format(&path, "%s%c:%d", path.size ? " " : "", 'a' + name,
                              1 + (int)(random_next(&seed) % 2));
            }
            add_time(profile, thread, STATE_RUNNING, 1, path.bytes);
            self_s[name]++;
            for (name = 0; name < NAMES; name++)
                total_s[name] += strchr(path.bytes, 'a' + name) != NULL;
        }
        ANALYSE(analysis, profile, 0);
        AUTO(sheet_free) struct sheet functions = query_run(analysis, &functions_table);
        for (int name = 0; name < NAMES; name++) {
            ASSERT_NEAR(look_up(&functions, "name", (char[]){(char)('a' + name), 0}, "self_s"), self_s[name]);
            ASSERT_NEAR(look_up(&functions, "name", (char[]){(char)('a' + name), 0}, "total_s"),
                        total_s[name]);
        }
    }
}

TEST(a_very_deep_stack_needs_no_recursion)
{
    enum { DEPTH = 300000 };
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t stack = add_stack(profile, "ping:1 pong:2");
    for (uint32_t depth = 2; depth < DEPTH; depth++)
        stack = DEFINE(profile, ROW_STACK, stack, stack, 1 + depth % 2);
    ADD(profile, ROW_SAMPLE, sample, .stack = stack, .count = 1, .weight = SECOND_US);
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free)
    struct sheet functions = query_run(analysis, &functions_table), tree = query_run(analysis, &tree_table);
    ASSERT_NEAR(look_up(&functions, "name", "ping", "total_s"), 1);
    assert_int_equal(tree.row_count, DEPTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unexplained_time_is_not_spread),
        cmocka_unit_test(library_time_lands_on_the_own_line),
        cmocka_unit_test(a_selection_narrows_the_samples),
        cmocka_unit_test(a_selection_narrows_what_was_not_sampled),
        cmocka_unit_test(callers_add_up_to_the_total),
        cmocka_unit_test(the_tree_merges_lines_and_recursion),
        cmocka_unit_test(random_stacks_agree_with_a_plain_count),
        cmocka_unit_test(a_very_deep_stack_needs_no_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
