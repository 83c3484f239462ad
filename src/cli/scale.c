// sonde scale: runs a scaling study, or reads one.
#include "cli/command.h"
#include "cli/saved.h"
#include "cli/study/names.h"
#include "cli/study/reader.h"
#include "cli/study/runner.h"
#include "core/alloc.h"
#include "core/match.h"
#include "output/report/scaling.h"
#include "profile/folder/claim.h"
#include "profile/folder/repeats.h"
#include "profile/format.h"
#include "record/launch/supervise.h"

enum { USUAL_ROUNDS = 3, MOST_COUNTS = 1000 };

struct settings {
    const char *threads, *ranks, *output;
    bool is_weak, json, csv, html, all;
    uint32_t rounds, efficiency_percent, predicted_cores, limit;
    struct selection selection;
};

typedef VEC(uint32_t) count_list;
typedef VEC(struct shape) shape_list;

static struct error *parse_counts(const char *text, count_list *counts)
{
    for (const char *at = text; at && *at;) {
        char *end;
        at += strspn(at, " ");
        unsigned long count = strtoul(at, &end, 10);
        if (*at < '0' || *at > '9' || !count || count > MOST_COUNT || !strchr(", ", *end))
            return error_new("'%s' is not a list of counts, such as 1,2,4,8", text);
        if (VEC_PUSH(counts, (uint32_t)count) == MOST_COUNTS)
            return error_new("a study has at most %d counts", MOST_COUNTS);
        at = end + strspn(end, ", ");
    }
    return NULL;
}

static struct error *check_counts(const char *text)
{
    AUTO(vec_free) count_list counts = {0};
    return parse_counts(text, &counts);
}

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"threads", 0, OPTION_TEXT, SETTING(threads), "COUNTS", "such as 1,2,4,8; sets OMP_NUM_THREADS and {}",
     .check = check_counts},
    {"ranks", 0, OPTION_TEXT, SETTING(ranks), "COUNTS", "each takes the place of {} in the command",
     .check = check_counts},
    {"weak", 0, OPTION_FLAG, SETTING(is_weak), NULL, "the problem grows with the cores"},
    {"repeat", 0, OPTION_NUMBER, SETTING(rounds), "N", "run each count N times (default: 3)", 1, MOST_RUNS},
    {"efficiency", 0, OPTION_NUMBER, SETTING(efficiency_percent), "N",
     "the least that is worth asking for, in percent (default: 70)", 1, 100},
    {"predict", 0, OPTION_NUMBER, SETTING(predicted_cores), "CORES",
     "the count to predict (default: twice the largest)", 2, MOST_COUNT},
    {"json", 0, OPTION_FLAG, SETTING(json), NULL, "every table, as JSON"},
    {"csv", 0, OPTION_FLAG, SETTING(csv), NULL, "a row for each count, as CSV"},
    {"html", 0, OPTION_FLAG, SETTING(html), NULL, "also write a page, with the curves"},
    {"output", 'o', OPTION_TEXT, SETTING(output), "FILE",
     "the folder for the runs; with saved profiles, the name of the page"},
    OWN_OPTION,
    {"limit", 'n', OPTION_NUMBER, SETTING(limit), "ROWS", "show at most this many lines and functions", 1,
     UINT32_MAX},
    {"all", 'a', OPTION_FLAG, SETTING(all), NULL, "every line and function"},
    {0},
};

// A program may have the name of a folder here, but not of one with profiles.
static bool is_job(const char *word)
{
    AUTO(path_list_free) path_list profiles = {0};
    return !fits_pattern(word, "*@(" FORMAT_FOLDER_SUFFIX "|" FORMAT_FILE_SUFFIX ")*(/)") &&
           !folder_holds(word, "*" FORMAT_FILE_SUFFIX) && !profiles_find(word, &profiles);
}

// A list of one goes with each count of the other.
static struct error *list_shapes(const struct settings *settings, shape_list *shapes, bool *marks_ranks)
{
    AUTO(vec_free) count_list ranks = {0}, threads = {0};
    struct error *err = parse_counts(settings->ranks, &ranks) ?: parse_counts(settings->threads, &threads);
    if (err)
        return err;
    if (ranks.count > 1 && threads.count > 1 && ranks.count != threads.count)
        return error_new("give --ranks and --threads equally many counts, or one of them a single count");
    for (size_t i = 0; i < MAX(ranks.count, threads.count); i++)
        VEC_PUSH(shapes, (struct shape){ranks.count ? ranks.items[i % ranks.count] : 0,
                                        threads.count ? threads.items[i % threads.count] : 0});
    *marks_ranks = ranks.count >= threads.count;
    return NULL;
}

static int by_cores(const void *first, const void *second)
{
    const struct shape *a = first, *b = second;
    return COMPARE((uint64_t)MAX(a->ranks, 1) * MAX(a->threads, 1),
                   (uint64_t)MAX(b->ranks, 1) * MAX(b->threads, 1))
               ?: COMPARE(a->ranks, b->ranks);
}

// Also puts the shapes in order.
static struct error *check_job(char **command, shape_list *shapes, bool marks_ranks)
{
    if (shapes->count < 2)
        return error_new(
            "%s is no saved profile; to run it, give two counts or more, as in --threads 1,2,4,8", *command);
    VEC_SORT(shapes, by_cores);
    for (size_t i = 1; i < shapes->count; i++)
        if (by_cores(&shapes->items[i - 1], &shapes->items[i]) == 0)
            return error_new("a count is given twice; --repeat says how often each is run");
    while (*command && !strstr(*command, COUNT_MARK))
        command++;
    return marks_ranks && !*command ? error_new("--ranks needs " COUNT_MARK
                                                " in the command, as in `srun -n " COUNT_MARK " ./app`")
                                    : NULL;
}

static struct error *check_profiles(const struct settings *settings, size_t count, const shape_list *shapes)
{
    if (shapes->count && shapes->count != count)
        return error_new("with saved profiles, give one count for each, in their order");
    if (settings->rounds)
        return error_new("--repeat works only with a command to run");
    return settings->output && !settings->html ? error_new("with saved profiles, -o works only with --html")
                                               : NULL;
}

struct showing {
    char *const *paths;
    size_t count;
    const struct shape *shapes; // or null
    const char *folder;         // of a study that has just run; else null
};

static struct error *show(const struct settings *settings, enum format format, const struct showing *showing)
{
    struct study_request request = {settings->is_weak,
                                    settings->efficiency_percent ?: USUAL_EFFICIENCY_PERCENT,
                                    settings->predicted_cores};
    AUTO(saved_study_close) struct saved_study saved;
    struct error *err = saved_study_open(showing->paths, showing->count, showing->shapes, request,
                                         &settings->selection, &saved);
    if (err)
        return err;
    const char *page_path = showing->folder ? NULL : settings->output;
    if (!page_path || strcmp(page_path, "-") != 0) {
        AUTO(page_close) struct page page = page_open(stdout);
        if (showing->folder && format == FORMAT_TEXT)
            page_end_line(&page);
        scaling_print(&page, &saved.study, format, settings->all ? SIZE_MAX : settings->limit);
    }
    if (fflush(stdout) != 0)
        return error_from_errno("cannot write the output");
    if (format == FORMAT_CSV)
        scaling_tell_warnings(&saved.study);
    if (settings->html &&
        (err = saved_study_write_page(&saved, page_path, showing->folder ?: showing->paths[0])))
        return err;
    if (saved.study.points.row_count > 1)
        return NULL;
    return error_new("a study needs runs on two counts or more%s",
                     showing->folder || showing->shapes || showing->count < 2
                         ? ""
                         : ". If these had different counts, give one for each, as in --threads 1,2,4");
}

static struct error *run_and_show(const struct settings *settings, enum format format,
                                  const struct study_plan *plan, int *status)
{
    AUTO(study_runs_free) struct study_runs runs = {0};
    struct error *err = study_run(plan, &runs, status);
    if (err)
        return err;
    *status = 0;
    if (runs.profiles.count) {
        err = show(settings, format,
                   &(struct showing){runs.profiles.items, runs.profiles.count, .folder = runs.folder});
        page_tell(STYLE_FAINT, "The runs are saved in %s, for `sonde scale` and `sonde html`.", runs.folder);
    }
    if (!runs.wait_status)
        return err;
    if (err)
        page_tell(STYLE_PLAIN, "sonde: %s", err->message);
    error_free(&err);
    *status = supervise_end_like(runs.wait_status);
    return NULL;
}

static struct error *scale(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    *status = EXIT_USAGE;
    if (!operands[0])
        return error_new(
            "scale takes a command, as in `sonde scale --threads 1,2,4 -- ./app`, or saved profiles");
    enum format format;
    bool marks_ranks = false;
    AUTO(vec_free) shape_list shapes = {0};
    struct error *err =
        format_choose(settings->json, settings->csv, &format) ?: list_shapes(settings, &shapes, &marks_ranks);
    if (err)
        return err;
    if (is_job(operands[0]))
        return check_job(operands, &shapes, marks_ranks)
                   ?: run_and_show(settings, format,
                                   &(struct study_plan){
                                       operands, shapes.items, shapes.count, marks_ranks, settings->is_weak,
                                       settings->rounds ?: USUAL_ROUNDS, settings->output,
                                       &settings->selection.own_directories, format != FORMAT_TEXT},
                                   status);
    size_t count = 0;
    while (operands[count])
        count++;
    if ((err = check_profiles(settings, count, &shapes)))
        return err;
    *status = 0;
    return show(settings, format, &(struct showing){operands, count, shapes.items});
}

static const struct example examples[] = {
    {"sonde scale --threads 1,2 -o study -- ./app", "three runs of each count"},
    {"sonde scale --ranks 1,2 --repeat 1 -- mpirun -n {} ./app", "{} is the count"},
    {"sonde scale study --html", "read a study again, and draw it"},
    {0},
};

const struct command scale_command = {
    .name = "scale",
    .usage = "[OPTIONS] {-- COMMAND [ARGUMENT...] | PROFILE...}",
    .summary = "Tell how a job scales with cores, why, and how many to ask for.",
    .examples = examples,
    .statuses = scale_statuses,
    .operands = OPERANDS_PROFILES,
    .is_job = is_job,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = scale,
};
