// sonde html: a profile as one page that opens offline.
#include "output/html/html.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/saved.h"
#include "cli/study/names.h"
#include "cli/study/reader.h"
#include "core/alloc.h"
#include "output/report/page.h"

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

static struct error *html(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    if (operands[0] && !operands[1] && folder_is_study(operands[0]))
        return html_of_study(settings, operands);
    if (operands[0] && operands[1]) {
        *status = EXIT_USAGE;
        return error_new(
            "html takes one profile; name the file to write with -o, or see `sonde diff --html`");
    }
    struct selection selection = settings->selection;
    selection.is_for_page = true;
    AUTO(saved_close) struct saved saved;
    struct error *err = saved_open(operands[0], &selection, &saved);
    if (err)
        return err;
    AUTO(text_free) char *named = settings->output ? NULL : saved_output_name(&saved, ".html");
    const char *path = named ? named : settings->output;
    AUTO(output_close) struct output output;
    err = output_open(path, !named, (const char *[]){saved.path, NULL}, &output);
    if (err)
        return err;
    html_write_run(output.stream, saved.analysis);
    err = output_commit(&output);
    if (err)
        return err;
    if (named)
        page_tell(STYLE_PLAIN, "Saved %s, for any browser", named);
    output_tell_if_private(&output, path);
    return NULL;
}

static const struct example examples[] = {
    {"sonde html", "of the newest profile here, and named for it"},
    {"sonde html run.sonde -o report.html", "name both"},
    {0},
};

const struct command html_command = {
    .name = "html",
    .usage = "[PROFILE] [OPTIONS]",
    .summary = "Write a profile as one page that opens offline.",
    .examples = examples,
    .statuses = usual_statuses,
    .operands = OPERANDS_PROFILES,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = html,
};
