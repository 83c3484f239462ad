// sonde report: the summary of a saved profile, or one view of it.
#include "analysis/gpu/logs.h"
#include "cli/command.h"
#include "cli/gpu_logs.h"
#include "cli/saved.h"
#include "cli/sets.h"
#include "core/match.h"
#include "output/report/document.h"
#include "output/report/set.h"
#include "output/report/summary/summary.h"
#include "output/report/views.h"
#include "profile/format.h"

#include <string.h>
#include <sys/stat.h>

struct settings {
    bool is_chosen[VIEWS_MAX];
    const char *view_values[VIEWS_MAX];
    bool json, csv, all;
    uint32_t limit;
    struct selection selection;
};

#define SETTING(member) offsetof(struct settings, member)

static const struct option other_options[] = {
    {"json", 0, OPTION_FLAG, SETTING(json), NULL, "the view as JSON; with no view, the whole report"},
    {"csv", 0, OPTION_FLAG, SETTING(csv), NULL,
     "the view as CSV; with no view, the functions, or the runs of a set"},
    SELECTION_OPTIONS,
    OWN_OPTION,
    {"limit", 'n', OPTION_NUMBER, SETTING(limit), "ROWS", "show at most this many rows of text (40)", 1,
     UINT32_MAX},
    {"all", 'a', OPTION_FLAG, SETTING(all), NULL, "every row of text"},
    {0},
};

static const struct listed_view *view_named(const char *name)
{
    const struct listed_view *listed = views_list();
    while (strcmp(listed->view->name, name) != 0)
        listed++;
    return listed;
}

static void request_view(struct view_request *request, const struct listed_view *listed)
{
    request->view = listed->view;
    request->table = listed->table;
}

static void list_values(const struct option *option, choice_list *choices)
{
    for (const char *const *value = view_named(option->name)->view->values; value && *value; value++)
        choices_add(choices, *value, NULL);
}

// An option for each view, and then the rest.
static const struct option *make_options(void)
{
    static struct option options[VIEWS_MAX + COUNT_OF(other_options)];
    const struct listed_view *views = views_list();
    size_t i = 0;
    for (; views[i].view; i++) {
        const char *value_name = views[i].view->value_name;
        size_t offset =
            value_name ? SETTING(view_values) + i * sizeof(char *) : SETTING(is_chosen) + i * sizeof(bool);
        enum option_type type = views[i].view->values ? OPTION_CHOICE
                                : value_name          ? OPTION_TEXT
                                                      : OPTION_FLAG;
        options[i] =
            (struct option){views[i].view->name,        0, type, offset, value_name, views[i].view->help,
                            .list_choices = list_values};
    }
    memcpy(&options[i], other_options, sizeof other_options);
    return options;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

enum input { INPUT_PROFILE, INPUT_GMON, INPUT_GPU_LOGS, INPUT_SET };

static enum input input_of(char **operands)
{
    if (operands[0] && gpu_log_is_at(operands[0]))
        return INPUT_GPU_LOGS;
    bool are_two_files = operands[0] && operands[1] && !operands[2] && is_regular_file(operands[0]) &&
                         is_regular_file(operands[1]);
    return are_two_files && !ends_with(operands[0], FORMAT_FILE_SUFFIX) ? INPUT_GMON : INPUT_PROFILE;
}

static struct error *find_chosen_view(const struct settings *settings, struct view_request *request)
{
    const struct listed_view *views = views_list();
    for (size_t i = 0; views[i].view; i++) {
        if (!settings->is_chosen[i] && !settings->view_values[i])
            continue;
        if (request->view)
            return error_new("choose one of --%s and --%s", request->view->name, views[i].view->name);
        request_view(request, &views[i]);
        request->value = settings->view_values[i];
    }
    return NULL;
}

// What is not one profile has fewer tables.
static struct error *suit_input(const struct selection *selection, char **operands, enum input input,
                                struct view_request *request)
{
    if (input == INPUT_SET && request->view && !sums_cover(request->table, request->view))
        return error_new("--%s is a view of one profile; name it alone", request->view->name);
    if (input == INPUT_SET)
        return sets_check_selection(selection);
    if (input == INPUT_GPU_LOGS && request->view)
        return error_new("--%s is a view of a profile, but %s is a log", request->view->name, operands[0]);
    if (input == INPUT_GPU_LOGS &&
        (selection->ranks || selection->thread || selection->process || selection->region))
        return error_new("logs are read whole; to leave a rank out, do not name its log");
    if (input != INPUT_PROFILE && (selection->from || selection->to))
        return error_new("--from and --to need a profile: a log or a gmon.out is read whole");
    if (input != INPUT_GMON)
        return NULL;
    if (request->view && request->view != view_named("calls")->view)
        return error_new("a gmon.out has no stacks, so --calls is its only view");
    request_view(request, view_named("calls"));
    return NULL;
}

static struct error *read_request(const struct settings *settings, char **operands, enum input input,
                                  struct view_request *request)
{
    struct error *err = format_choose(settings->json, settings->csv, &request->format);
    if (err || (err = find_chosen_view(settings, request)) ||
        (err = suit_input(&settings->selection, operands, input, request)))
        return err;
    request->row_limit = settings->all ? SIZE_MAX : settings->limit;
    if (!request->view && input != INPUT_SET && !settings->json && (settings->csv || request->row_limit))
        request_view(request, view_named("functions"));
    return NULL;
}

static struct error *print_report(const struct analysis *analysis, const struct view_request *request)
{
    if (request->view) // which has no room for them
        saved_tell_problems(analysis);
    AUTO(page_close) struct page page = page_open(stdout);
    if (request->view)
        return view_print(&page, analysis, request);
    (request->format == FORMAT_JSON ? document_print : summary_print)(&page, analysis);
    return NULL;
}

static struct error *report_set(const path_list *paths, const struct settings *settings,
                                const struct view_request *request)
{
    AUTO(set_free) struct set *set = NULL;
    struct error *err = sets_read(paths, &settings->selection, settings->all, &set);
    if (err)
        return err;
    if (request->view || request->format == FORMAT_CSV)
        sets_tell_omissions(set);
    AUTO(page_close) struct page page = page_open(stdout);
    set_print(&page, set, request);
    return NULL;
}

static struct error *report(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    struct view_request request = {0};
    enum input input = input_of(operands);
    AUTO(path_list_free) path_list paths = {0};
    struct error *err = input == INPUT_PROFILE ? sets_find(operands, &paths) : NULL;
    input = paths.count ? INPUT_SET : input;
    if (err || (err = read_request(settings, operands, input, &request))) {
        *status = EXIT_USAGE;
        return err;
    }
    if (input == INPUT_GPU_LOGS)
        return gpu_logs_report(operands, request.format, request.row_limit);
    if (input == INPUT_SET)
        return report_set(&paths, settings, &request);

    AUTO(saved_close) struct saved saved;
    err = saved_read(operands[0], input == INPUT_GMON ? operands[1] : NULL, &settings->selection, &saved);
    return err ? err : print_report(saved.analysis, &request);
}

static const struct example examples[] = {
    {"sonde report", "the summary of the newest profile here"},
    {"sonde report --callers solve", "the lines that call a function"},
    {"sonde report .", "all the profiles here, such as a job array's"},
    {"sonde report --where", "where a job that hangs is stuck"},
    {"sonde report run.sonde --lines --csv > lines.csv", "a view, for a spreadsheet"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .usage = "[PROFILE... | FOLDER | PROGRAM GMON.OUT | GPU-LOG...] [OPTIONS]",
    .summary = "Show a profile's summary, or one view of it, even while the job runs.",
    .examples = examples,
    .statuses = usual_statuses,
    .operands = OPERANDS_PROFILES,
    .make_options = make_options,
    .settings_size = sizeof(struct settings),
    .run = report,
};
