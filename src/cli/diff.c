// sonde diff: what changed between two profiles.
#include "cli/command.h"
#include "cli/output.h"
#include "cli/saved.h"
#include "core/alloc.h"
#include "output/html/html.h"
#include "output/report/difference.h"
#include "profile/folder/repeats.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings {
    const char *fail_above, *output;
    bool json, html, all;
    uint32_t limit;
    struct selection selection;
};

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"fail-above", 0, OPTION_TEXT, SETTING(fail_above), "N%",
     "exit with 1 if the wall time has grown by more, outside the noise"},
    {"json", 0, OPTION_FLAG, SETTING(json), NULL, "every table, as JSON"},
    {"html", 0, OPTION_FLAG, SETTING(html), NULL, "also write a page, with a differential flame graph"},
    {"output", 'o', OPTION_TEXT, SETTING(output), "FILE",
     "the name of that page (default: here, named for AFTER)"},
    OWN_OPTION,
    RANK_OPTION,
    STRETCH_OPTIONS,
    {"limit", 'n', OPTION_NUMBER, SETTING(limit), "ROWS", "show at most this many rows of each table", 1,
     UINT32_MAX},
    {"all", 'a', OPTION_FLAG, SETTING(all), NULL, "every row of each table"},
    {0},
};

struct batch {
    VEC(struct saved) runs;
    VEC(struct analysis *) analyses;
};

static void batch_close(struct batch *batch)
{
    VEC_EACH (run, &batch->runs)
        saved_close(run);
    vec_free(&batch->runs);
    vec_free(&batch->analyses);
}

// Repeating stops at a failure, so only the last run can be one.
static struct error *batch_open(const char *path, const struct selection *selection, struct batch *batch)
{
    AUTO(text_free) char *later = NULL;
    do {
        struct saved run;
        struct error *err = saved_open(later ? later : path, selection, &run);
        if (!err && later && !(run.analysis->job.is_complete && totals_succeeded(&run.analysis->job))) {
            page_tell(STYLE_PLAIN, "%s failed or was cut short, and is left out.", later);
            saved_close(&run);
            break;
        }
        VEC_PUSH(&batch->runs, run);
        VEC_PUSH(&batch->analyses, run.analysis);
        if (err)
            return err;
        text_free(&later);
        later = repeat_path(batch->runs.items[0].path, (unsigned)batch->runs.count + 1);
    } while (batch->runs.count < MOST_RUNS && access(later, F_OK) == 0);
    return NULL;
}

static struct error *check_usage(const struct settings *settings, char **operands, double *limit_percent)
{
    if (!operands[0] || (operands[1] && operands[2]))
        return error_new(
            "diff takes two profiles, BEFORE and AFTER; without AFTER, it uses the newest profile here");
    if (settings->output && !settings->html)
        return error_new("-o works only with --html; add that option");
    if (!settings->fail_above)
        return NULL;
    char *end;
    *limit_percent = strtod(settings->fail_above, &end);
    if (!isdigit((unsigned char)*settings->fail_above) || strcmp(end, "%") != 0)
        return error_new("--fail-above: '%s' is not a percentage, such as 5%%", settings->fail_above);
    return NULL;
}

// A pass must not be taken for proof that the limit was kept.
static void warn_if_blind(const union cell *wall, double limit_percent)
{
    double bar_percent = 100 * wall[CHANGE_BAR].number / wall[CHANGE_BEFORE].number;
    if (bar_percent <= limit_percent || wall[CHANGE_PERCENT].number + bar_percent <= limit_percent)
        return;
    page_tell(STYLE_ALARM,
              "--fail-above %g%% passes, but these runs can only show growth of over %.1f%%. "
              "Record more on each side, with `sonde --repeat N`.",
              limit_percent, bar_percent);
}

static struct error *judge(const struct comparison *comparison, double limit_percent, int *status)
{
    if (!comparison->is_sound || !SHEET_ROWS(diff_outcome, &comparison->outcome)->verdict)
        return error_new("--fail-above cannot judge: %s",
                         comparison->warnings.row_count ? SHEET_ROWS(warning, &comparison->warnings)->text
                                                        : "a wall time is not known");
    const union cell *wall = sheet_row(&comparison->topics.items[TOPIC_WALL].changes, 0);
    bool is_too_slow = wall[CHANGE_IS_REAL].number != 0 && wall[CHANGE_PERCENT].number > limit_percent;
    *status = is_too_slow ? EXIT_TOO_SLOW : 0;
    if (is_too_slow)
        return error_new("the wall time has grown by %.1f%%, and the limit is %g%%",
                         wall[CHANGE_PERCENT].number, limit_percent);
    warn_if_blind(wall, limit_percent);
    return NULL;
}

static bool is_same_folder(const char *first, const char *second)
{
    AUTO(text_free) char *a = realpath(first, NULL), *b = realpath(second, NULL);
    return a && b && strcmp(a, b) == 0;
}

static struct error *open_page(const char *path, bool is_users_name, const struct batch *batches[2],
                               struct output *output)
{
    AUTO(vec_free) VEC(const char *) profiles = {0};
    for (int i = 0; i < 2; i++)
        VEC_EACH (run, &batches[i]->runs)
            VEC_PUSH(&profiles, run->path);
    VEC_PUSH(&profiles, NULL);
    return output_open(path, is_users_name, profiles.items, output);
}

static struct error *diff(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    double limit_percent = 0;
    struct error *err = check_usage(settings, operands, &limit_percent);
    *status = err ? EXIT_USAGE : EXIT_TROUBLE;

    AUTO(batch_close) struct batch before = {0}, after = {0};
    if (err || (err = batch_open(operands[0], &settings->selection, &before)) ||
        (err = batch_open(operands[1], &settings->selection, &after)))
        return err;
    struct difference_request request = {
        {operands[0], after.runs.items[0].path}, settings->json, settings->all ? SIZE_MAX : settings->limit};
    if (!operands[1] && is_same_folder(request.paths[0], request.paths[1]))
        return error_new("%s is itself the newest profile here; name the other one too", operands[0]);

    struct side sides[] = {{before.analyses.items, before.analyses.count},
                           {after.analyses.items, after.analyses.count}};
    AUTO(comparison_free) struct comparison comparison = comparison_new(sides);
    AUTO(text_free)
    char *named =
        settings->html && !settings->output ? saved_output_name(after.runs.items, "-diff.html") : NULL;
    const char *path = named ? named : settings->output;
    AUTO(output_close) struct output output = {0};
    if (settings->html &&
        !(err = open_page(path, !named, (const struct batch *[]){&before, &after}, &output))) {
        html_write_difference(output.stream, sides, &comparison, request.paths);
        err = output_commit(&output);
    }
    if (err)
        return err;
    struct page page = page_open(stdout);
    if (!settings->output || strcmp(settings->output, "-") != 0)
        difference_print(&page, sides, &comparison, &request);
    if (named && !settings->json)
        page_say(&page, STYLE_PLAIN, "Saved %s, for any browser", named);
    page_close(&page);
    if (fflush(stdout) != 0)
        return error_from_errno("cannot write the output");
    output_tell_if_private(&output, path);
    if (settings->fail_above)
        return judge(&comparison, limit_percent, status);
    *status = 0;
    return NULL;
}

static const struct example examples[] = {
    {"sonde diff before.sonde", "against the newest profile here"},
    {"sonde diff before.sonde after.sonde --html", "a page too"},
    {"sonde diff before.sonde after.sonde --fail-above 10%", "stop a slowdown in CI"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .usage = "BEFORE [AFTER] [OPTIONS]",
    .summary = "Tell what changed between two profiles, in seconds, with error bars.",
    .examples = examples,
    .statuses = diff_statuses,
    .operands = OPERANDS_PROFILES,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = diff,
};
