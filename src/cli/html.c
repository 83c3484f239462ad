// sonde html: a profile as one page that opens offline.
#include "output/html/html.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/saved.h"
#include "cli/sets.h"
#include "cli/study/names.h"
#include "cli/study/reader.h"
#include "core/alloc.h"

struct settings {
    const char *output;
    struct selection selection;
};

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, SETTING(output), "FILE",
     "where to write; - is stdout (default: here, named for the profile)"},
    RANK_OPTION,
    OWN_OPTION,
    {0},
};

static struct error *html_of_study(const struct settings *settings, char **operands)
{
    AUTO(saved_study_close) struct saved_study saved;
    return saved_study_open(operands, 1, NULL,
                            (struct study_request){.efficiency_percent = USUAL_EFFICIENCY_PERCENT},
                            &settings->selection, &saved)
               ?: saved_study_write_page(&saved, settings->output, operands[0]);
}

static void write_run(FILE *out, const void *analysis)
{
    html_write_run(out, analysis);
}

static void write_set(FILE *out, const void *set)
{
    html_write_set(out, set);
}

static struct error *html_of_set(const struct settings *settings, path_list *paths)
{
    AUTO(set_free) struct set *set = NULL;
    struct error *err = sets_read(paths, &settings->selection, false, &set);
    if (err)
        return err;
    sets_tell_omissions(set);
    if (!set->runs.row_count)
        return error_new("no run has ended yet");
    double job = SHEET_ROWS(set_overview, &set->overview)->slurm_job;
    AUTO(text_free) char *name = isnan(job) ? text_copy("runs.html") : text_format("runs-%.0f.html", job);
    VEC_PUSH(paths, NULL);
    return output_save_page(settings->output, name, (const char *const *)paths->items, write_set, set);
}

static struct error *html(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    if (operands[0] && !operands[1] && folder_is_study(operands[0]))
        return html_of_study(settings, operands);
    AUTO(path_list_free) path_list paths = {0};
    struct error *err = sets_find(operands, &paths);
    if (err || (paths.count && (err = sets_check_selection(&settings->selection)))) {
        *status = EXIT_USAGE;
        return err;
    }
    if (paths.count)
        return html_of_set(settings, &paths);
    struct selection selection = settings->selection;
    selection.is_for_page = true;
    AUTO(saved_close) struct saved saved;
    err = saved_open(operands[0], &selection, &saved);
    if (err)
        return err;
    AUTO(text_free) char *name = saved_output_name(&saved, ".html");
    return output_save_page(settings->output, name, (const char *[]){saved.path, NULL}, write_run,
                            saved.analysis);
}

static const struct example examples[] = {
    {"sonde html", "of the newest profile here, and named for it"},
    {"sonde html run.sonde -o report.html", "name both"},
    {"sonde html .", "of all the profiles here, such as a job array's"},
    {0},
};

const struct command html_command = {
    .name = "html",
    .usage = "[PROFILE... | FOLDER] [OPTIONS]",
    .summary = "Write a profile as one page that opens offline.",
    .examples = examples,
    .statuses = usual_statuses,
    .operands = OPERANDS_PROFILES,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = html,
};
