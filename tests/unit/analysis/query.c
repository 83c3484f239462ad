// The engine, and the list of tables.
#include "analysis/mpi/calls.h"
#include "analysis/tables.h"
#include "analysis/threads/cores.h"
#include "channel/mpi_counters.h"
#include "channel/regions.h"
#include "fixture.h"

TEST(times_are_seconds_or_have_units)
{
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"90", 90},      {"0", 0},        {".5", 0.5},       {"2.5s", 2.5},
                {"250ms", 0.25}, {"1h30m", 5400}, {"1H30M", 5400},   {"2min5s", 125},
                {"1d1s", 86401}, {"1:30", 90},    {"1:30:00", 5400}, {"1-02:00:05", 93605}};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        ASSERT_NEAR(time_parse(good[i].text), good[i].seconds);
    static const char *const bad[] = {
        "",     "-1",  "1h30", "30m1h",   "1s1s", "h",   "1e3",    "0x10",     "inf",
        "1..2", "1,5", "1:",   "1:2:3:4", "5 s",  "1-2", "1-2:30", "-1:00:00", "1:2-3:4"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_true(isnan(time_parse(bad[i])));
}

enum { SLICES = 20, SLICE_US = 100000 };

// Two threads that run, wait and call MPI at random, for two seconds.
static struct profile *random_profile(unsigned seed)
{
    static const char *const paths[] = {"main:3 solve:9 memcpy", "main:3 solve:10", "main:4 read",
                                        "main:3 solve:9 solve:10"};
    struct profile *profile = job_profile();
    uint32_t threads[] = {add_thread(profile, 100, 0), add_thread(profile, 101, 0)};
    uint32_t tally = DEFINE(profile, ROW_TALLY, tally, SITE_HAS_BYTES, threads[0], TALLY_MPI_SITE,
                            profile_intern(profile, "MPI_Send"), add_stack(profile, "main:5"),
                            .forms = profile_intern(profile, SITE_FORMS));
    for (uint64_t time_us = SLICE_US; time_us <= (uint64_t)SLICES * SLICE_US; time_us += SLICE_US) {
        ADD(profile, ROW_READING, reading, time_us, SLICE_US, SLICE_US,
            .memory_max_kib = 1U + rand_r(&seed) % 1000U, .rank = 1);
        for (int i = 0; i < 3; i++)
            ADD(profile, ROW_SAMPLE, sample, time_us, threads[rand_r(&seed) % 2],
                add_stack(profile, paths[rand_r(&seed) % 4]), .state = rand_r(&seed) % 3U, .count = 1,
                .weight = 1U + rand_r(&seed) % 20000U);
        ADD(profile, ROW_THREAD_USE, thread_use, time_us, rand_r(&seed) % 50000U, .thread = threads[1]);
        for (uint32_t counter = SITE_CALLS; counter <= SITE_BYTES; counter++)
            ADD(profile, ROW_COUNT, count, time_us, counter == SITE_OPEN ? 0 : rand_r(&seed) % 1000000U,
                tally, counter);
    }
    ADD(profile, ROW_END, end, (uint64_t)SLICES * SLICE_US, (uint64_t)SLICES * SLICE_US, .rank = 1);
    return profile;
}

static double column_total(const struct sheet *sheet, size_t field)
{
    double total = 0;
    for (size_t row = 0; row < sheet->row_count; row++) {
        double value = fmax(0, sheet_value(sheet, row, field)->number);
        total = sheet->fields[field].role == ROLE_PEAK ? fmax(total, value) : total + value;
    }
    return total;
}

TEST(two_stretches_add_up_to_the_whole_run)
{
    size_t compared = 0;
    for (unsigned seed = 1; seed < SLICES; seed++) {
        AUTO(profile_free) struct profile *profile = random_profile(seed);
        AUTO(text_free) char *cut = text_format("%ums", seed * 100 + 20);
        ANALYSE(all, profile, 0);
        ANALYSE(early, profile, .to = cut);
        ANALYSE(late, profile, .from = cut);
        ASSERT_NEAR(early->job.wall_us, seed * SLICE_US);
        TABLES_EACH (table) {
            if (!table->emit)
                continue;
            AUTO(sheet_free)
            struct sheet whole = query_run(all, table), first = query_run(early, table),
                         second = query_run(late, table);
            for (size_t field = 0; field < whole.field_count; field++) {
                enum role role = whole.fields[field].role;
                if (role != ROLE_SUM && role != ROLE_PEAK && role != ROLE_SELF && role != ROLE_TOTAL)
                    continue;
                double a = column_total(&first, field), b = column_total(&second, field);
                assert_true(fabs((role == ROLE_PEAK ? fmax(a, b) : a + b) - column_total(&whole, field)) <
                            1e-6);
                compared += a > 0 && b > 0;
            }
        }
    }
    assert_true(compared > (size_t)15 * SLICES);
}

TEST(a_stretch_has_at_least_one_slice_and_lies_in_the_run)
{
    AUTO(profile_free) struct profile *profile = random_profile(1);
    ANALYSE(sliver, profile, .from = "0.51", .to = "0.52");
    ASSERT_NEAR(sliver->stretch.start_us, 500000);
    ASSERT_NEAR(sliver->stretch.end_us, 600000);
    ANALYSE(last, profile, .from = "1.99");
    ASSERT_NEAR(last->stretch.start_us, 1900000);
    ANALYSE(all, profile, .from = "0", .to = "1h");
    assert_false(all->stretch.is_part);
    ANALYSE(past, profile, .from = "2");
    ANALYSE(backwards, profile, .from = "1", .to = "0.5");
    AUTO(error_free)
    struct error *too_late = analysis_check_selection(past), *reversed = analysis_check_selection(backwards);
    assert_non_null(too_late);
    assert_non_null(reversed);
}

// The thread works in a region on core 0 for the first second, and on core 1 for the second.
TEST(a_stretch_has_only_its_own_cores)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t thread = add_thread(profile, 100, 0);
    uint32_t region = DEFINE(profile, ROW_REGION, region, .name = profile_intern(profile, "solve"));
    for (uint32_t core = 0; core < 2; core++) {
        uint64_t time_us = (core + 1) * 1000000ULL;
        uint32_t tally = DEFINE(profile, ROW_TALLY, tally, region_key(1, core + 1), thread, TALLY_REGION,
                                .region = region, .forms = profile_intern(profile, REGION_FORMS));
        ADD(profile, ROW_READING, reading, time_us, 1000000, .rank = 1);
        ADD(profile, ROW_COUNT, count, time_us, 900000000, tally, REGION_TIME);
    }
    ANALYSE(all, profile, 0);
    ANALYSE(late, profile, .from = "1");
    ASSERT_NEAR(affinity_measure(all).moved_threads, 1);
    ASSERT_NEAR(affinity_measure(late).moved_threads, 0);
    AUTO(sheet_free) struct sheet cores = query_run(late, &cores_table);
    assert_int_equal(cores.row_count, 1);
    ASSERT_NEAR(sheet_number(&cores, 0, "core"), 1);
}

// Rank 0 keeps the other waiting at a barrier for the first second, and rank 1 does for the second.
TEST(the_late_rank_is_that_of_the_stretch)
{
    enum { SHORT_NS = 1000, LONG_NS = 900000000 };
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t name = profile_intern(profile, "MPI_Barrier"), stack = add_stack(profile, "main:5");
    DEFINE(profile, ROW_RANK, rank, .number = 1);
    for (uint32_t rank = 1; rank <= 2; rank++) {
        uint32_t process = DEFINE(profile, ROW_PROCESS, process, .rank = rank, .pid = 200 + rank);
        uint32_t thread = DEFINE(profile, ROW_THREAD, thread, .process = process, .tid = 200 + rank);
        uint32_t site = DEFINE(profile, ROW_TALLY, tally, 0, thread, TALLY_MPI_SITE, name, stack,
                               .forms = profile_intern(profile, SITE_FORMS));
        uint32_t durations = DEFINE(profile, ROW_TALLY, tally, 0, thread, TALLY_MPI_DURATIONS, name, stack,
                                    .forms = profile_intern(profile, DURATION_FORMS));
        for (uint64_t second = 1; second <= 2; second++) {
            uint64_t time_us = second * 1000000, call_ns = second == rank ? SHORT_NS : LONG_NS;
            const uint64_t counts[] = {1, call_ns, call_ns == LONG_NS, call_ns == LONG_NS ? LONG_NS : 0};
            ADD(profile, ROW_READING, reading, time_us, 1000000, .rank = rank);
            ADD(profile, ROW_COUNT, count, time_us, call_ns, site, SITE_TIME);
            for (uint32_t counter = DURATION_CALLS; counter <= DURATION_LONG_TIME; counter++)
                ADD(profile, ROW_COUNT, count, time_us, counts[counter], durations, counter);
        }
    }
    ANALYSE(all, profile, 0);
    ANALYSE(early, profile, .to = "1");
    ANALYSE(late, profile, .from = "1");
    AUTO(sheet_free)
    struct sheet whole = query_run(all, &mpi_sites_table), first = query_run(early, &mpi_sites_table),
                 second = query_run(late, &mpi_sites_table);
    assert_null(sheet_text(&whole, 0, "late_ranks"));
    assert_string_equal(sheet_text(&first, 0, "late_ranks") ?: "", "0");
    assert_string_equal(sheet_text(&second, 0, "late_ranks") ?: "", "1");
}

// A key that is no field's would abort only when somebody asks for that view.
TEST(every_key_in_the_list_is_a_field)
{
    AUTO(profile_free) struct profile *profile = random_profile(1);
    ANALYSE(analysis, profile, 0);
    TABLES_EACH (table) {
        AUTO(sheet_free)
        struct sheet sheet = table->build_for ? (struct sheet){0} : query_run(analysis, table);
        if (table->build_for)
            assert_null(table->build_for(analysis, "solve", &sheet));
        AUTO(vec_free) VEC(const char *) keys = {0};
        for (const struct view *view = table->views; view < table->views + MOST_VIEWS_OF_TABLE; view++) {
            VEC_PUSH(&keys, view->limit_by);
            for (size_t i = 0; i < LAYOUT_MAX_COLUMNS; i++)
                VEC_PUSH(&keys, view->layout.keys[i]);
        }
        AUTO(text_free) char *sum = text_copy(table->page.overview.by ?: "");
        for (char *rest = sum, *term; (term = strtok_r(rest, "+", &rest));)
            VEC_PUSH(&keys, term);
        VEC_EACH (key, &keys)
            assert_true(!*key || sheet_field(&sheet, *key) < sheet.field_count);
        for (size_t field = 0; field < sheet.field_count; field++)
            if (sheet.fields[field].type == FIELD_PLACE || sheet.fields[field].type == FIELD_DEPTH)
                assert_int_equal(sheet_cell_of(&sheet, field + 1), sheet_cell_of(&sheet, field) + 1);
        // The page's columns are held against the JSON report, so it must have them.
        for (size_t i = 0; table->page.tab && i < LAYOUT_MAX_COLUMNS && table->views[0].layout.keys[i]; i++)
            assert_false(sheet.fields[sheet_field(&sheet, table->views[0].layout.keys[i])].is_for_page);
        assert_true(!table->page.tab || table->views[0].name);
        assert_true(!table->diff.key || table->diff.identify || sheet.fields[0].type < FIELD_COMMAND);
    }
}

TEST(joined_steps_keep_their_sums_and_peaks)
{
    enum { STEPS = 101, ROWS = 5000, STEP_US = 1000, SUM = 1, PEAK = 2 };
    AUTO(bins_free) struct bins steps = {0};
    for (int edge = 0; edge <= STEPS; edge++)
        VEC_PUSH(&steps.edges_us, edge * STEP_US);
    AUTO(series_free) struct series series = series_new(&steps);
    for (uint32_t row = 0; row < ROWS; row++) {
        series_add(&series, row, SUM, false, (struct when){0, STEPS * STEP_US}, STEPS);
        for (uint32_t step = 0; step < STEPS; step++)
            series_add(&series, row, PEAK, true, (struct when){step * STEP_US, step * STEP_US}, step);
    }
    assert_int_equal(series.grain, 2);
    assert_int_equal(series.entries.count, ROWS * (STEPS + 1) / 2);
    for (uint32_t entry = 0; entry < series.entries.count; entry++) {
        uint32_t first = ((const struct series_entry *)table_row(&series.entries, entry))->first_step;
        uint32_t last = first + (first + 1 < STEPS);
        assert_int_equal(lround(measure_value(&series.measures.items[0], entry)), last + 1 - first);
        assert_int_equal(lround(measure_value(&series.measures.items[1], entry)), last);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_seconds_or_have_units),
        cmocka_unit_test(two_stretches_add_up_to_the_whole_run),
        cmocka_unit_test(a_stretch_has_at_least_one_slice_and_lies_in_the_run),
        cmocka_unit_test(a_stretch_has_only_its_own_cores),
        cmocka_unit_test(the_late_rank_is_that_of_the_stretch),
        cmocka_unit_test(every_key_in_the_list_is_a_field),
        cmocka_unit_test(joined_steps_keep_their_sums_and_peaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
