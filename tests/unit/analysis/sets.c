// Outliers and requests, of made-up arrays.

#include "analysis/sets/jobs.h"
#include "analysis/sets/outliers.h"
#include "analysis/sets/requests.h"
#include "profile/rank_list.h"

#include "unit.h"

enum { MOST_TASKS = 400, TASKS_PER_HOST = 10, MIB = 1 << 20 };

struct array {
    struct run_texts texts;
    struct run_row rows[MOST_TASKS];
    run_list runs;
};

static double random_share(uint64_t *seed)
{
    return (double)(random_next(seed) >> 11) / 0x1p53;
}

static void lengthen(struct run_row *run, double factor)
{
    run->figures[RUN_CPU] *= factor;
    run->job_s = run->figures[RUN_WALL] *= factor;
}

// Tasks of about 10 minutes and 1 GiB, which differ in their time by up to `spread` times.
static struct array *array_new(size_t count, double spread, uint64_t *seed)
{
    struct array *array = calloc(1, sizeof *array);
    array->texts = (struct run_texts){PTHREAD_MUTEX_INITIALIZER, profile_new()};
    for (uint32_t task = 0; task < count; task++) {
        struct run_row *run = &array->rows[task];
        const char host[] = {(char)('A' + task / TASKS_PER_HOST), 0};
        *run = (struct run_row){"task.sonde",
                                run_keep(&array->texts, host),
                                .ranks = 1,
                                .node_ranks = 1,
                                .needed_cores = 1,
                                .reserved_cores = 4,
                                .asked = {8192, 7200, .cpus = 4, 4, .job = 1, task + 1}};
        run->figures[RUN_WALL] = run->figures[RUN_CPU] = 600;
        run->node_bytes = run->figures[RUN_PEAK] = (1000 + 20 * random_share(seed)) * MIB;
        run->figures[RUN_READ] = 100 * MIB;
        lengthen(run, pow(spread, random_share(seed)));
        VEC_PUSH(&array->runs, run);
    }
    return array;
}

static void array_free(struct array **array)
{
    profile_free(&(*array)->texts.strings);
    vec_free(&(*array)->runs);
    free(*array);
}

TEST(a_slow_host_is_told_from_a_large_input)
{
    uint64_t seed = 1;
    AUTO(array_free) struct array *array = array_new(100, 1.1, &seed);
    struct run_row *rows = array->rows;
    enum run_cause expected[100] = {[3] = WHY_WORK, WHY_WAITING, WHY_MEMORY, WHY_EARLY};
    for (int i = 0; i < TASKS_PER_HOST; i++) {
        lengthen(&rows[10 + i], 1.5);
        expected[10 + i] = WHY_SLOW_HOST;
        lengthen(&rows[20 + i], 3); // neighbours in a list of inputs are often alike, and share a host
        rows[20 + i].figures[RUN_READ] *= 3;
        expected[20 + i] = WHY_INPUT;
        rows[30 + i].figures[RUN_WALL] += rows[30 + i].figures[RUN_STARVED] = 500;
        expected[30 + i] = WHY_CROWDED_HOST;
    }
    lengthen(&rows[3], 4);
    rows[4].figures[RUN_WALL] *= 4;
    rows[5].figures[RUN_PEAK] *= 2;
    lengthen(&rows[6], 0.01);
    lengthen(&rows[7], 4);
    rows[7].host = run_keep(&array->texts, "alone");
    expected[7] = WHY_WORK_OR_HOST;
    lengthen(&rows[15], 4);
    rows[15].figures[RUN_PEAK] *= 4;
    expected[15] = WHY_INPUT;
    outliers_find(&array->runs, &array->texts);
    for (int i = 0; i < 100; i++)
        assert_int_equal(rows[i].cause, expected[i]);
    assert_true(rows[3].job_s > 1.5 * rows[3].figures[RUN_WALL]); // as on the crowded host
}

TEST(like_hosts_are_seldom_blamed_however_much_the_tasks_differ)
{
    int alarms = 0;
    for (uint64_t round = 0, seed = 2; round < 200; round++) {
        AUTO(array_free)
        struct array *array = array_new(20 + random_next(&seed) % 300, 1 + 30 * random_share(&seed), &seed);
        outliers_find(&array->runs, &array->texts);
        bool is_blamed = false;
        VEC_EACH (run, &array->runs)
            is_blamed |= cause_is_host((*run)->cause);
        alarms += is_blamed;
    }
    assert_in_range(alarms, 0, 10);
}

static void upset(struct run_row *run, uint64_t *seed)
{
    switch (random_next(seed) % 30) {
    case 0:
        lengthen(run, 10 * random_share(seed));
        break;
    case 1:
        run->node_bytes = run->figures[RUN_PEAK] *= 7 * random_share(seed);
        break;
    case 2:
        run->needed_cores = 3;
        break;
    case 3:
        run->cause = WHY_OUT_OF_MEMORY;
        run->wanted_bytes = run->node_bytes = 8192.0 * MIB;
        break;
    case 4:
        run->cause = WHY_TIME_LIMIT;
        run->job_s = run->figures[RUN_WALL] = 7190;
        break;
    case 5:
        run->cause = WHY_CRASH;
        break;
    case 6: // one task with two runs
        run->asked.task -= run->asked.task > 1;
        break;
    default:
        break;
    }
}

static void assert_fits(const struct request_row *request, const struct run_row *run)
{
    assert_true(request->memory_bytes >= 1.2 * run->node_bytes && request->time_s >= 1.4 * run->job_s);
    assert_true(request->cpus_per_task >= run->needed_cores);
    if (run->cause == WHY_OUT_OF_MEMORY)
        assert_true(request->memory_bytes >= 2 * 8192.0 * MIB && request->time_s >= 7200);
    if (run->cause == WHY_TIME_LIMIT)
        assert_true(request->memory_bytes >= 8192.0 * MIB && request->time_s >= 2 * 7200);
}

TEST(each_task_is_in_one_request_and_that_fits_it)
{
    for (uint64_t round = 0, seed = 3; round < 200; round++) {
        AUTO(array_free)
        struct array *array = array_new(2 + random_next(&seed) % 200, 1 + 3 * random_share(&seed), &seed);
        for (size_t i = 1; i < array->runs.count; i++)
            upset(&array->rows[i], &seed);
        outliers_find(&array->runs, &array->texts);
        AUTO(sheet_free) struct sheet requests = requests_sheet(&array->runs, false);
        int homes[MOST_TASKS] = {0};
        SHEET_EACH (request_row, request, &requests) {
            AUTO(rank_list_free) struct rank_list tasks = {0};
            assert_null(rank_list_parse(&tasks, request->array ?: "0-400"));
            for (size_t i = 0; i < array->runs.count; i++) {
                if (!rank_list_has(&tasks, array->rows[i].asked.task - 1))
                    continue;
                homes[i]++;
                assert_fits(request, &array->rows[i]);
            }
        }
        for (size_t i = 0; i < array->runs.count; i++)
            assert_int_equal(homes[i], 1);
    }
}

TEST(one_large_task_does_not_raise_the_request_of_the_others)
{
    uint64_t seed = 4;
    AUTO(array_free) struct array *array = array_new(10, 1, &seed);
    array->rows[4].node_bytes = array->rows[4].figures[RUN_PEAK] = 6000.0 * MIB;
    array->rows[7].figures[RUN_WALL] *= 3; // it stands out, but needs no more
    outliers_find(&array->runs, &array->texts);
    AUTO(sheet_free) struct sheet sheet = requests_sheet(&array->runs, false);
    const struct request_row *requests = SHEET_ROWS(request_row, &sheet);
    assert_int_equal(sheet.row_count, 2);
    assert_string_equal(requests[0].sbatch,
                        "#SBATCH --cpus-per-task=1 --mem=1300M --time=0:16:00 --array=0-3,5-9");
    assert_string_equal(requests[1].sbatch, "#SBATCH --cpus-per-task=1 --mem=7500M --time=0:16:00 --array=4");
    assert_float_equal(requests[0].saved_core_hours, (8 + 3) * 3 * 600 / 3600.0, 1e-6);
}

static void assert_one_line(const struct array *array, const char *expected)
{
    jobs_add_up(&array->runs);
    AUTO(sheet_free) struct sheet sheet = requests_sheet(&array->runs, false);
    assert_int_equal(sheet.row_count, 1);
    assert_string_equal(SHEET_ROWS(request_row, &sheet)->sbatch, expected);
}

TEST(a_line_does_not_pass_for_tasks_that_have_not_ended)
{
    uint64_t seed = 5;
    AUTO(array_free) struct array *array = array_new(4, 1, &seed);
    array->rows[0].asked.array_size = 4;
    assert_one_line(array, "#SBATCH --cpus-per-task=1 --mem=1300M --time=0:16:00");
    array->runs.count--;
    assert_one_line(array, "#SBATCH --cpus-per-task=1 --mem=1300M --time=0:16:00 --array=0-2");
}

TEST(no_node_gets_more_ranks_than_its_memory_is_for)
{
    uint64_t seed = 6;
    AUTO(array_free) struct array *array = array_new(2, 1, &seed);
    VEC_EACH (run, &array->runs)
        (*run)->ranks = (*run)->node_ranks = 8;
    assert_one_line(array, "#SBATCH --ntasks=8 --cpus-per-task=1 --mem=1300M --time=0:16:00");
    array->rows[1].node_ranks = 4;
    assert_one_line(array,
                    "#SBATCH --ntasks=8 --ntasks-per-node=4 --cpus-per-task=1 --mem=1300M --time=0:16:00");
}

// Six runs of 10 minutes make two tasks, or one job that is no array.
TEST(runs_that_share_a_job_are_added_up)
{
    static const struct {
        uint32_t tasks;
        double apart_s;
        const char *line;
    } cases[] = {{2, 700, "#SBATCH --cpus-per-task=1 --mem=1300M --time=0:46:00"},
                 {2, 0, "#SBATCH --mem=3800M --time=0:16:00"},
                 {0, 300, "#SBATCH --mem=2500M --time=0:54:00"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t seed = 7;
        AUTO(array_free) struct array *array = array_new(6, 1, &seed);
        for (uint32_t run = 0; run < 6; run++) {
            array->rows[run].asked.task = cases[i].tasks ? 1 + run % cases[i].tasks : 0;
            array->rows[run].start_epoch_s = run * cases[i].apart_s;
            array->rows[run].node_bytes = 1000.0 * MIB;
        }
        assert_one_line(array, cases[i].line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_host_is_told_from_a_large_input),
        cmocka_unit_test(like_hosts_are_seldom_blamed_however_much_the_tasks_differ),
        cmocka_unit_test(each_task_is_in_one_request_and_that_fits_it),
        cmocka_unit_test(one_large_task_does_not_raise_the_request_of_the_others),
        cmocka_unit_test(a_line_does_not_pass_for_tasks_that_have_not_ended),
        cmocka_unit_test(no_node_gets_more_ranks_than_its_memory_is_for),
        cmocka_unit_test(runs_that_share_a_job_are_added_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
