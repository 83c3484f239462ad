// The runs go round by round, through all the counts. So a machine that drifts slows each count alike, and a
// study that is stopped early has a whole curve.
#include "cli/study/runner.h"

#include "analysis/figures.h"
#include "analysis/scaling/study.h"
#include "base/clock.h"
#include "cli/parse.h"
#include "cli/study/names.h"
#include "core/alloc.h"
#include "core/file.h"
#include "output/report/page.h"
#include "profile/folder/claim.h"
#include "profile/folder/repeats.h"
#include "profile/folder/store.h"
#include "profile/format.h"
#include "record/collect/launchers.h"
#include "record/launch/counters.h"
#include "record/launch/repeat.h"
#include "record/launch/supervise.h"
#include "record/system/host.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// OpenBLAS, MKL, BLIS and PyTorch follow the first, unless their own variable is set.
static const char *const thread_variables[] = {"OMP_NUM_THREADS", "JULIA_NUM_THREADS", "NUMBA_NUM_THREADS",
                                               "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"};

// The runs of one count.
struct series_of_runs {
    char *folder; // of the first
    uint32_t done;
    double last_s;
    bool has_failed;
};

struct runner {
    const struct study_plan *plan;
    struct study_runs *runs;
    struct launch_options launch;
    struct repeater *repeater;
    struct series_of_runs *series; // by shape
    int interruption;
};

static void runner_close(struct runner *runner)
{
    for (size_t i = 0; i < runner->plan->count; i++)
        text_free(&runner->series[i].folder);
    alloc_free(&runner->series);
    buffer_free(&runner->launch.spelled);
    options_release(run_command.options, &runner->launch);
}

// The SONDE_* variables hold as they do for any run.
static struct error *prepare_launch(const struct study_plan *plan, struct launch_options *launch)
{
    struct error *err =
        parse_words(&run_command, (char *[]){"sonde", NULL}, launch, &(struct common_settings){0});
    if (err)
        return err;
    if (plan->own_directories->size) {
        buffer_truncate(&launch->own_directories, 0);
        buffer_append(&launch->own_directories, plan->own_directories->bytes, plan->own_directories->size);
    }
    launch->output = NULL;
    launch->runs = MAX(plan->rounds, 2); // as with --repeat, a script and its launches make one profile
    struct buffer spelled = {0};
    options_spell(run_command.options, launch, &spelled);
    launch->spelled = spelled;
    return counters_check(launch);
}

static struct error *make_folder(const struct study_plan *plan, char **folder)
{
    if (plan->folder) {
        *folder = text_copy(plan->folder);
        if (folder_holds(*folder, "*"))
            return error_new("%s is not empty; name a new folder with -o", *folder);
        struct stat status;
        bool is_there = stat(*folder, &status) == 0 && S_ISDIR(status.st_mode);
        return is_there || mkdir(*folder, 0700) == 0 ? NULL : error_from_errno("cannot make %s", *folder);
    }
    AUTO(text_free) char *name = store_default_name("scale");
    int length = (int)(strlen(name) - strlen(FORMAT_FOLDER_SUFFIX));
    *folder = text_format("%.*s", length, name);
    for (unsigned number = 2; mkdir(*folder, 0700) < 0; number++) {
        if (errno != EEXIST)
            return error_from_errno("cannot make a folder here, so name one with -o");
        text_free(folder);
        *folder = text_format("%.*s-%u", length, name, number);
    }
    return NULL;
}

// A launcher may have other hosts.
static void warn_of_cores(const struct study_plan *plan)
{
    AUTO(profile_free) struct profile *strings = profile_new();
    uint32_t cores = 0, most = plan->shapes[plan->count - 1].threads;
    if (!launcher_in(plan->command) && host_affinity(strings, (uint32_t)getpid(), &cores) && cores < most)
        page_tell(STYLE_ALARM, "sonde: %u threads are asked for, but there %s only %u %s here", most,
                  plural(cores, "is", "are"), cores, plural(cores, "core", "cores"));
}

static path_list fill_in(const struct study_plan *plan, struct shape shape)
{
    path_list words = {0};
    for (char **word = plan->command; *word; word++) {
        struct buffer filled = {0};
        const char *rest = *word;
        for (const char *mark; (mark = strstr(rest, COUNT_MARK)); rest = mark + strlen(COUNT_MARK))
            buffer_format(&filled, "%.*s%u", (int)(mark - rest), rest,
                          plan->marks_ranks ? shape.ranks : shape.threads);
        buffer_text(&filled, rest);
        VEC_PUSH(&words, filled.bytes);
    }
    VEC_PUSH(&words, NULL);
    return words;
}

// Left to itself, OpenMP would give fewer ranks more threads each.
static void set_threads(struct shape shape)
{
    AUTO(text_free) char *count = text_format("%u", MAX(shape.threads, 1));
    for (size_t i = 0; i < (shape.threads ? COUNT_OF(thread_variables) : 1); i++)
        setenv(thread_variables[i], count, shape.threads != 0);
}

static void tell_progress(const struct runner *runner, size_t index)
{
    const struct study_plan *plan = runner->plan;
    uint32_t done = 0, left = 0;
    double left_s = 0;
    for (const struct series_of_runs *series = runner->series; series < runner->series + plan->count;
         series++) {
        uint32_t to_come = series->has_failed ? 0 : plan->rounds - series->done;
        done += series->done + series->has_failed;
        left += to_come;
        left_s += to_come ? to_come * (series->done ? series->last_s : NAN) : 0;
    }
    AUTO(text_free) char *shape = shape_text(plan->shapes[index]);
    AUTO(text_free)
    char *rest = isnan(left_s) ? NULL : text_format("; about %s to go", figure_duration(left_s).text);
    page_tell(STYLE_FAINT, "sonde: run %u of %u, with %s%s", done + 1, done + left, shape, rest ?: "");
}

static void tell_failure(struct shape shape, const struct repetition *run)
{
    AUTO(text_free) char *name = shape_text(shape);
    AUTO(text_free)
    char *how = WIFSIGNALED(run->wait_status)
                    ? text_format("was ended by %s", figure_signal((uint32_t)WTERMSIG(run->wait_status)).text)
                : run->wait_status ? text_format("ended with status %d", WEXITSTATUS(run->wait_status))
                                   : text_format("was not recorded: %s", run->trouble);
    page_tell(STYLE_ALARM, "sonde: the run with %s %s, so that count is not run again", name, how);
}

static struct error *run_next(struct runner *runner, size_t index, int *status)
{
    const struct study_plan *plan = runner->plan;
    struct study_runs *runs = runner->runs;
    struct series_of_runs *series = &runner->series[index];
    AUTO(text_free) char *name = study_name_make(plan->shapes[index], plan->is_weak);
    AUTO(text_free)
    char *path = series->done ? repeat_path(series->folder, series->done + 1)
                              : text_format("%s/%s", runs->folder, name);
    AUTO(path_list_free) path_list words = fill_in(plan, plan->shapes[index]);
    struct launch_options launch = runner->launch;
    launch.output = path;
    set_threads(plan->shapes[index]);
    tell_progress(runner, index);

    struct repetition run = {0};
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    struct error *err = repeater_run(runner->repeater, &launch, words.items, &run, status);
    series->last_s = (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_S;
    if (err)
        return err;
    if ((runner->interruption = run.interruption)) {
        AUTO(text_free) char *aside = text_format("%s/" STOPPED_PROFILE_NAME, runs->folder);
        (void)rename(run.folder, aside);
        return NULL;
    }
    if (!series->done && *run.folder) {
        series->folder = text_copy(run.folder);
        VEC_PUSH(&runs->profiles, text_copy(run.folder));
    }
    series->has_failed = run.wait_status || run.trouble;
    series->done += !series->has_failed;
    if (series->has_failed) {
        tell_failure(plan->shapes[index], &run);
        runs->wait_status = runs->wait_status ?: run.wait_status ?: W_EXITCODE(EXIT_FAILURE, 0);
    }
    return NULL;
}

// One that came between two runs.
static int take_interruption(void)
{
    sigset_t all;
    sigfillset(&all);
    int interruption = 0;
    for (int signo; (signo = sigtimedwait(&all, NULL, &(struct timespec){0})) > 0;)
        interruption = signal_interrupts(signo) ? signo : interruption;
    return interruption;
}

// Without its first run a study has nothing to compare with, and the command is probably wrong.
static struct error *run_rounds(struct runner *runner, int *status)
{
    const struct study_plan *plan = runner->plan;
    for (size_t turn = 0; turn < plan->rounds * plan->count; turn++) {
        size_t index = turn % plan->count;
        if ((runner->interruption = take_interruption()))
            break;
        struct error *err = runner->series[index].has_failed ? NULL : run_next(runner, index, status);
        if (err && !turn)
            return err;
        if (err) {
            page_tell(STYLE_ALARM, "sonde: %s", err->message);
            error_free(&err);
            runner->series[index].has_failed = true;
            runner->runs->wait_status = runner->runs->wait_status ?: W_EXITCODE(*status, 0);
        }
        if (runner->interruption || !runner->series[0].done)
            break;
    }
    runner->interruption = take_interruption() ?: runner->interruption;
    if (runner->interruption) {
        page_tell(STYLE_ALARM, "sonde: stopped by %s; the runs that had ended are kept",
                  figure_signal((uint32_t)runner->interruption).text);
        runner->runs->wait_status = W_EXITCODE(0, runner->interruption);
    }
    return NULL;
}

struct error *study_run(const struct study_plan *plan, struct study_runs *runs, int *status)
{
    AUTO(repeater_close) struct repeater repeater;
    AUTO(runner_close)
    struct runner runner = {plan, runs, .repeater = &repeater,
                            .series = alloc_zeroed(plan->count, sizeof *runner.series)};
    *status = EXIT_USAGE;
    struct error *err = repeater_open("scale ... --", &repeater) ?: prepare_launch(plan, &runner.launch);
    if (err)
        return err;
    *status = EXIT_FAILURE;
    if ((err = make_folder(plan, &runs->folder)))
        return err;
    warn_of_cores(plan);
    AUTO(fd_close) int kept_stdout = plan->reserves_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
    if (kept_stdout >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    err = run_rounds(&runner, status);
    if (kept_stdout >= 0)
        dup2(kept_stdout, STDOUT_FILENO);
    if (!runs->profiles.count && !plan->folder)
        rmdir(runs->folder);
    sigprocmask(SIG_SETMASK, &repeater.inherited.mask, NULL);
    return err;
}

void study_runs_free(struct study_runs *runs)
{
    text_free(&runs->folder);
    path_list_free(&runs->profiles);
}
