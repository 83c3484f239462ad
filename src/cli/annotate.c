// sonde annotate: source or instructions, with the time at each.
#include "cli/command.h"
#include "cli/saved.h"
#include "core/alloc.h"
#include "output/report/annotation.h"
#include "profile/format.h"

#include "core/match.h"
#include <unistd.h>

struct settings {
    struct annotation_request request;
    struct selection selection;
    bool json, csv;
};

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"asm", 0, OPTION_FLAG, SETTING(request.shows_assembly), NULL,
     "the instructions, between their source lines"},
    {"all", 'a', OPTION_FLAG, SETTING(request.is_whole), NULL, "also the parts that took no time"},
    {"json", 0, OPTION_FLAG, SETTING(json), NULL, "the rows as JSON"},
    {"csv", 0, OPTION_FLAG, SETTING(csv), NULL, "the rows as CSV"},
    SELECTION_OPTIONS,
    OWN_OPTION,
    {0},
};

// A folder may well have the name of a function.
static bool names_profile(const char *word)
{
    AUTO(text_free) char *first = text_format("%s/" FORMAT_FILE_PREFIX "0" FORMAT_FILE_SUFFIX, word);
    return fits_pattern(word, "*@(" FORMAT_FOLDER_SUFFIX "|" FORMAT_FILE_SUFFIX ")*(/)") ||
           access(first, F_OK) == 0;
}

static struct error *annotate(void *untyped_settings, char **operands, int *status)
{
    struct settings *settings = untyped_settings;
    const char *path = operands[0] && (operands[1] || names_profile(operands[0])) ? *operands++ : NULL;
    *status = EXIT_USAGE;
    if (path && operands[0] && !names_profile(path) && names_profile(operands[0]))
        return error_new("the profile comes first: `sonde annotate %s %s`", operands[0], path);
    if (operands[0] && operands[1])
        return error_new("annotate takes one function or file, but '%s' follows '%s'", operands[1],
                         operands[0]);
    struct error *err = format_choose(settings->json, settings->csv, &settings->request.format);
    if (err)
        return err;
    *status = 0;
    settings->request.wanted = operands[0];

    AUTO(saved_close) struct saved saved;
    err = saved_open(path, &settings->selection, &saved);
    if (err)
        return err;
    if (settings->request.shows_assembly &&
        (analysis_is_narrowed(saved.analysis) || saved.analysis->stretch.is_part))
        return error_new(
            "--asm shows the whole job: the time of instructions is not kept by thread or by time");
    AUTO(page_close) struct page page = page_open(stdout);
    return annotation_print(&page, saved.analysis, &settings->request);
}

static const struct example examples[] = {
    {"sonde annotate", "your hottest functions, in the newest profile here"},
    {"sonde annotate run.sonde app.c", "one file, in that profile"},
    {"sonde annotate --asm solve", "is the loop scalar or vector?"},
    {0},
};

const struct command annotate_command = {
    .name = "annotate",
    .usage = "[PROFILE] [FUNCTION or FILE] [OPTIONS]",
    .summary = "Show source with the time and the count of each line.",
    .examples = examples,
    .statuses = usual_statuses,
    .operands = OPERANDS_PROFILES,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = annotate,
};
