// Studies of generated profiles, whose every loss is known, on more cores than a test machine has.
#include "analysis/fixture.h"
#include "analysis/scaling/fit.h"
#include "analysis/scaling/study.h"
#include "channel/mpi_counters.h"

// The seconds of each kind of work on one core.
struct program {
    bool has_ranks, is_weak;
    double serial_s;   // by the first worker, while the others wait
    double repeated_s; // by every rank
    double even_s;
    double uneven_s;   // the last worker gets twice the share of another
    double exchange_s; // for each doubling of the ranks
    double slowing;    // of the even work, for each doubling
    double locked_s;   // for which each of several threads waits for a lock
    double starved;    // the time with no core, for each second of even work
};

static double uniform(uint64_t *seed)
{
    return ((double)(random_next(seed) >> 11) + 0.5) * 0x1p-53;
}

static double normal(uint64_t *seed)
{
    return sqrt(-2 * log(uniform(seed))) * cos(2 * M_PI * uniform(seed));
}

static uint32_t in_library(struct profile *profile, uint32_t stack, const char *library, const char *name,
                           uint32_t flags)
{
    uint32_t module = DEFINE(profile, ROW_MODULE, module, profile_intern(profile, library));
    uint32_t function =
        DEFINE(profile, ROW_FUNCTION, function, profile_intern(profile, name), module, .flags = flags);
    return DEFINE(profile, ROW_STACK, stack, stack, DEFINE(profile, ROW_FRAME, frame, function));
}

// The frames of `path`, as add_stack takes it, below another stack.
static uint32_t below(struct profile *profile, uint32_t stack, const char *path)
{
    uint32_t frames[8], count = 0;
    for (uint32_t at = add_stack(profile, path); at; at = profile_stack(profile, at)->parent)
        frames[count++] = profile_stack(profile, at)->frame;
    while (count)
        stack = DEFINE(profile, ROW_STACK, stack, stack, frames[--count]);
    return stack;
}

// Returns the seconds.
static double spend(struct profile *profile, uint32_t thread, enum thread_state state, double seconds,
                    uint32_t stack)
{
    if (seconds > 0)
        ADD(profile, ROW_SAMPLE, sample, .thread = thread, .stack = stack, .state = state,
            .count = state == STATE_RUNNING, .weight = (uint64_t)llround(seconds * SECOND_US));
    return seconds;
}

// The rank made one short call, and one long one if it waited.
static void call_mpi(struct profile *profile, uint32_t thread, const char *path, double transfer_s,
                     double waiting_s)
{
    uint32_t name = profile_intern(profile, "MPI_Allreduce"), stack = add_stack(profile, path);
    uint32_t site = DEFINE(profile, ROW_TALLY, tally, 0, thread, TALLY_MPI_SITE, name, stack,
                           .forms = profile_intern(profile, SITE_FORMS));
    uint32_t durations = DEFINE(profile, ROW_TALLY, tally, 0, thread, TALLY_MPI_DURATIONS, name, stack,
                                .forms = profile_intern(profile, DURATION_FORMS));
    double values[] = {[DURATION_CALLS] = 2,
                       [DURATION_TIME] = (transfer_s + waiting_s) * 1e9,
                       [DURATION_LONG_CALLS] = 1,
                       [DURATION_LONG_TIME] = (transfer_s / 2 + waiting_s) * 1e9};
    ADD(profile, ROW_COUNT, count, 0, values[DURATION_TIME], site, SITE_TIME);
    for (uint32_t counter = 0; counter < COUNT_OF(values); counter++)
        ADD(profile, ROW_COUNT, count, 0, values[counter], durations, counter);
}

// Of one worker, and of the phase.
struct times {
    double even_s, uneven_s, most_uneven_s, exchange_s, locked_s, wall_s;
};

static struct times times_of(const struct program *program, double workers, bool is_last)
{
    double size = program->is_weak ? workers : 1;
    double share_s = program->uneven_s * size / (workers + 1);
    struct times times = {program->even_s * size / workers * (1 + program->slowing * log2(workers)),
                          (1 + is_last) * share_s, 2 * share_s, program->exchange_s * log2(workers),
                          workers > 1 ? program->locked_s : 0};
    times.wall_s = program->serial_s + program->repeated_s +
                   times.even_s * (1 + program->starved * (workers > 2)) + times.most_uneven_s +
                   times.exchange_s + times.locked_s;
    return times;
}

static uint32_t add_rank(struct profile *profile, uint32_t number, uint32_t cores)
{
    uint32_t rank = DEFINE(
        profile, ROW_RANK, rank, .number = number, .period_us = 4000, .cpu_limit_percent = 100 * cores,
        .host = profile_intern(profile, (char[]){(char)('0' + number % 64), (char)('0' + number / 64), 0}));
    return DEFINE(profile, ROW_PROCESS, process, .rank = rank, .pid = 100);
}

static void end_rank(struct profile *profile, uint32_t rank, double wall_s, double cpu_s)
{
    uint64_t wall_us = (uint64_t)llround(wall_s * SECOND_US), cpu_us = (uint64_t)(cpu_s * SECOND_US);
    ADD(profile, ROW_READING, reading, wall_us, wall_us, cpu_us, .rank = rank);
    ADD(profile, ROW_END, end, wall_us, cpu_us, .rank = rank);
}

// All the work goes through one helper, so only its callers tell the kinds apart.
static void add_ranks(struct profile *profile, const struct program *program, uint32_t count)
{
    for (uint32_t number = 0; number < count; number++) {
        struct times times = times_of(program, count, number == count - 1);
        uint32_t thread = DEFINE(profile, ROW_THREAD, thread, .process = add_rank(profile, number, 1));
        ADD(profile, ROW_THREAD_USE, thread_use, .thread = thread, .is_main = 1);
        double cpu_s =
            spend(profile, thread, STATE_RUNNING, number ? 0 : program->serial_s,
                  add_stack(profile, "main:1 work:50")) +
            spend(profile, thread, STATE_RUNNING, program->repeated_s, add_stack(profile, "main:2 work:50")) +
            spend(profile, thread, STATE_RUNNING, times.even_s, add_stack(profile, "main:3 work:50")) +
            spend(profile, thread, STATE_RUNNING, times.uneven_s, add_stack(profile, "main:4 work:50"));
        call_mpi(profile, thread, "main:5", 0,
                 (number ? program->serial_s : 0) + times.most_uneven_s - times.uneven_s);
        call_mpi(profile, thread, "main:6", times.exchange_s, 0);
        end_rank(profile, number + 1, times.wall_s, cpu_s);
    }
}

static void add_threads(struct profile *profile, const struct program *program, uint32_t count)
{
    add_rank(profile, 0, count);
    double cpu_s = 0;
    for (uint32_t number = 0; number < count; number++) {
        struct times times = times_of(program, count, number == count - 1);
        uint32_t thread = DEFINE(profile, ROW_THREAD, thread, .process = 1, .tid = number);
        uint32_t team = in_library(profile, add_stack(profile, number ? "start_thread" : "main:2"),
                                   "libgomp.so.1", number ? "gomp_thread_start" : "GOMP_parallel", 0);
        uint32_t idle =
            in_library(profile, team, "", "[waiting in OpenMP]", FUNCTION_MARKER | FUNCTION_SPINNING);
        double work_s =
            spend(profile, thread, STATE_RUNNING, number ? 0 : program->serial_s,
                  add_stack(profile, "main:1 work:50")) +
            spend(profile, thread, STATE_RUNNING, times.even_s, below(profile, team, "body:3 work:50")) +
            spend(profile, thread, STATE_RUNNING, times.uneven_s, below(profile, team, "body:4 work:50"));
        spend(profile, thread, STATE_LOCK, times.locked_s, below(profile, team, "body:7 pthread_mutex_lock"));
        spend(profile, thread, STATE_LOCK, number ? program->serial_s : 0, idle);
        cpu_s += work_s + spend(profile, thread, STATE_RUNNING, times.most_uneven_s - times.uneven_s, idle);
        ADD(profile, ROW_THREAD_USE, thread_use, .thread = thread, .is_main = !number,
            .starved_us = program->starved * (count > 2) * times.even_s * SECOND_US);
    }
    end_rank(profile, 1, times_of(program, count, false).wall_s, cpu_s);
}

struct generated {
    struct catalogue catalogue;
    struct scale_trial trials[8];
    struct study study;
};

// On 1, 2, 4 and so on. Nothing says what was asked for, so the counts are those that are seen.
static void generate(struct generated *out, struct program program, uint32_t most)
{
    *out = (struct generated){catalogue_new()};
    size_t count = 0;
    for (uint32_t workers = 1; workers <= most; workers *= 2) {
        AUTO(profile_free) struct profile *profile = profile_new();
        (program.has_ranks ? add_ranks : add_threads)(profile, &program, workers);
        ANALYSE(analysis, profile, 0);
        scale_trial_measure(&out->trials[count++], analysis, &out->catalogue);
    }
    out->study = study_new(out->trials, count, &out->catalogue, &(struct study_request){program.is_weak, 70});
    assert_int_equal(out->study.points.row_count, count);
}

static void generated_free(struct generated *generated)
{
    study_free(&generated->study);
    for (size_t i = 0; i < COUNT_OF(generated->trials); i++)
        scale_trial_free(&generated->trials[i]);
    catalogue_free(&generated->catalogue);
}

static double lost_at(const struct study *study, double line, const char *key)
{
    double sum_s = 0;
    for (size_t row = 0; row < study->lines.row_count; row++)
        sum_s += sheet_number(&study->lines, row, "line") == line ? sheet_number(&study->lines, row, key) : 0;
    return sum_s;
}

static double lost_in(const struct sheet *losses)
{
    double sum_s = 0;
    for (size_t row = 0; row < losses->row_count; row++)
        sum_s += sheet_number(losses, row, "lost_s");
    return sum_s;
}

#define ASSERT_CLOSE(value, expected) assert_float_equal(value, expected, 0.01)

TEST(each_known_loss_is_found_at_its_line_and_they_add_up)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        bool has_ranks = trial % 2;
        struct program program = {has_ranks,
                                  false,
                                  0.2 + uniform(&seed),
                                  has_ranks ? 0.2 + uniform(&seed) : 0,
                                  20 + 20 * uniform(&seed),
                                  20 + 20 * uniform(&seed),
                                  has_ranks * uniform(&seed) / 4,
                                  uniform(&seed) / 20,
                                  !has_ranks * uniform(&seed) / 4};
        AUTO(generated_free) struct generated generated;
        generate(&generated, program, 2 << trial / 2 % 6);
        const struct study *study = &generated.study;
        const struct sheet *points = &study->points;
        double cores = 1;
        for (size_t row = 1; row < points->row_count; row++) {
            struct times times = times_of(&program, cores *= 2, false);
            double lost_s = cores * times.wall_s - times_of(&program, 1, true).wall_s;
            ASSERT_CLOSE(sheet_number(points, row, "cores"), cores);
            ASSERT_CLOSE(sheet_number(points, row, "lost_s"), lost_s);
            ASSERT_CLOSE(sheet_number(points, row, "efficiency_percent"),
                         100 - 100 * lost_s / cores / times.wall_s);
            ASSERT_CLOSE(sheet_number(points, row, "serial_s"),
                         (cores - 1) * (program.serial_s + program.repeated_s));
            ASSERT_CLOSE(sheet_number(points, row, "imbalance_s"),
                         cores * times.most_uneven_s - program.uneven_s);
            ASSERT_CLOSE(sheet_number(points, row, "communication_s"), cores * times.exchange_s);
            ASSERT_CLOSE(sheet_number(points, row, "waiting_s"), cores * times.locked_s);
            ASSERT_CLOSE(sheet_number(points, row, "slower_work_s"), cores * times.even_s - program.even_s);
        }
        const struct point *last = SHEET_ROWS(point, points) + points->row_count - 1;
        ASSERT_CLOSE(lost_in(&study->lines), last->lost_s);
        ASSERT_CLOSE(lost_in(&study->functions), last->lost_s);
        ASSERT_CLOSE(lost_at(study, 1, "lost_s"), (cores - 1) * program.serial_s);
        ASSERT_CLOSE(lost_at(study, 2, "lost_s"), (cores - 1) * program.repeated_s);
        ASSERT_CLOSE(lost_at(study, 4, "lost_s"), last->causes_s[CAUSE_IMBALANCE]);
        ASSERT_CLOSE(lost_at(study, 6, "lost_s"), last->causes_s[CAUSE_COMMUNICATION]);
        ASSERT_CLOSE(lost_at(study, 7, "lost_s"), last->causes_s[CAUSE_WAITING]);
        assert_int_equal(study->warnings.row_count, 0);
    }
}

TEST(in_weak_scaling_only_what_grows_is_lost)
{
    AUTO(generated_free) struct generated generated;
    generate(&generated, (struct program){true, true, .serial_s = 1, .even_s = 7, .exchange_s = 0.5}, 16);
    const struct sheet *points = &generated.study.points;
    ASSERT_CLOSE(sheet_number(points, 4, "efficiency_percent"), 80);
    ASSERT_CLOSE(sheet_number(points, 4, "speedup"), 12.8);
    ASSERT_CLOSE(sheet_number(points, 4, "communication_percent"), 20);
    ASSERT_CLOSE(sheet_number(points, 4, "serial_percent"), 0);
    ASSERT_CLOSE(sheet_number(points, 4, "slower_work_percent"), 0);
}

// With a serial tenth, the efficiency is 77% on 4 cores and 59% on 8.
TEST(the_count_to_ask_for_is_the_last_that_is_efficient)
{
    for (int has_ranks = 0; has_ranks < 2; has_ranks++) {
        AUTO(generated_free) struct generated generated;
        generate(&generated, (struct program){has_ranks, .serial_s = 1, .even_s = 9}, 8);
        const struct study *study = &generated.study;
        ASSERT_CLOSE(sheet_number(&study->outcome, 0, "recommended_cores"), 4);
        assert_non_null(strstr(sheet_text(&study->outcome, 0, "advice"),
                               has_ranks ? "--ntasks=4." : "--cpus-per-task=4."));
        assert_non_null(strstr(sheet_text(&study->outcome, 0, "remedy"),
                               "serial code: 0.88 s of the 2.12 s, mostly at app.c:1."));
        ASSERT_CLOSE(sheet_number(&study->predictions, 0, "cores"), 16);
        ASSERT_CLOSE(sheet_number(&study->predictions, 0, "wall_s"), 1 + 9 / 16.0);
    }
}

TEST(runs_that_lacked_cores_are_marked_and_predict_nothing)
{
    AUTO(generated_free) struct generated generated;
    generate(&generated, (struct program){.even_s = 8, .starved = 1}, 8);
    const struct study *study = &generated.study;
    ASSERT_CLOSE(sheet_number(&study->points, 1, "crowded"), 0);
    ASSERT_CLOSE(sheet_number(&study->points, 2, "crowded"), 1);
    ASSERT_CLOSE(sheet_number(&study->points, 3, "no_core_percent"), 50);
    assert_int_equal(study->warnings.row_count, 2);
    assert_int_equal(study->predictions.row_count, 0);
    assert_non_null(strstr(sheet_text(&study->outcome, 0, "advice"), "measure 4 again, on free cores"));
}

TEST(a_study_of_ranks_calls_its_first_count_one_rank)
{
    AUTO(generated_free) struct generated ranks;
    generate(&ranks, (struct program){.even_s = 8, .has_ranks = true}, 2);
    ranks.trials[0].shares_cores = true;
    AUTO(study_free) struct study study = study_new(ranks.trials, 2, &ranks.catalogue, &ranks.study.request);
    assert_non_null(strstr(sheet_text(&study.warnings, 0, "text"), "With 1 rank,"));
}

TEST(a_run_that_lacked_cores_gives_way_to_one_that_had_them)
{
    AUTO(generated_free) struct generated crowded, calm;
    generate(&crowded, (struct program){.even_s = 8, .starved = 1}, 4);
    generate(&calm, (struct program){.even_s = 8}, 4);
    struct scale_trial trials[] = {calm.trials[0], crowded.trials[2], calm.trials[2]};
    AUTO(study_free) struct study study = study_new(trials, 3, &calm.catalogue, &calm.study.request);
    ASSERT_CLOSE(sheet_number(&study.points, 1, "speedup"), 4);
    ASSERT_CLOSE(sheet_number(&study.points, 1, "dropped_runs"), 1);
    assert_non_null(strstr(sheet_text(&study.warnings, 0, "text"), "1 of 2 runs had fewer free cores"));
}

// Programs with a serial part, uneven work and overheads of two kinds, measured with an error of 2%.
TEST(a_prediction_for_16_from_1_to_8_covers_the_true_time)
{
    enum { TRIALS = 1000, COUNTS = 4 };
    uint64_t seed = 1;
    int covered = 0, narrow = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double serial = 0.3 * uniform(&seed), tree = 0.02 * uniform(&seed), chain = 0.004 * uniform(&seed),
               true_s = 0;
        double uneven = trial % 2 ? uniform(&seed) / 2 : 0;
        struct measurement measured[COUNTS + 1];
        for (int i = 0; i <= COUNTS; i++) {
            double cores = 1 << i;
            true_s = serial + (1 - serial) * ((1 - uneven) / cores + 2 * uneven / (cores + 1)) + tree * i +
                     chain * (cores - 1);
            measured[i] = (struct measurement){cores, true_s * (1 + 0.01 * normal(&seed)), 0.02 * true_s};
        }
        struct forecast forecast = fit_predict(measured, COUNTS, 16);
        covered += forecast.low_s <= true_s && true_s <= forecast.high_s;
        narrow += forecast.high_s < 1.5 * forecast.low_s;
        assert_true(forecast.low_s <= forecast.wall_s && forecast.wall_s <= forecast.high_s);
        assert_true(isnan(fit_predict(measured, 2, 16).wall_s));
    }
    assert_in_range(covered, TRIALS * 95 / 100, TRIALS);
    assert_in_range(narrow, TRIALS / 2, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_known_loss_is_found_at_its_line_and_they_add_up),
        cmocka_unit_test(in_weak_scaling_only_what_grows_is_lost),
        cmocka_unit_test(the_count_to_ask_for_is_the_last_that_is_efficient),
        cmocka_unit_test(runs_that_lacked_cores_are_marked_and_predict_nothing),
        cmocka_unit_test(a_study_of_ranks_calls_its_first_count_one_rank),
        cmocka_unit_test(a_run_that_lacked_cores_gives_way_to_one_that_had_them),
        cmocka_unit_test(a_prediction_for_16_from_1_to_8_covers_the_true_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
