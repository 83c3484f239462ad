// sonde export: a profile in another tool's format.
#include "output/export/export.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/saved.h"
#include "core/alloc.h"

#include "core/match.h"
#include <string.h>
#include <unistd.h>

struct settings {
    const char *format, *output;
    struct selection selection;
};

#define SETTING(member) offsetof(struct settings, member)

static void list_formats(const struct option *option, choice_list *choices)
{
    (void)option;
    for (const struct exporter *exporter = exporters; exporter->name; exporter++)
        choices_add(choices, exporter->name, exporter->reader);
}

static const struct option options[] = {
    {"format", 'f', OPTION_CHOICE, SETTING(format), "FORMAT", "what to write", .list_choices = list_formats},
    {"output", 'o', OPTION_TEXT, SETTING(output), "FILE",
     "where to write; - is stdout (default: here, named for the profile)"},
    SELECTION_OPTIONS,
    {0},
};

static struct error *choose_exporter(const struct settings *settings, const struct exporter **chosen)
{
    for (*chosen = exporters; (*chosen)->name; ++*chosen)
        if (settings->format ? strcmp(settings->format, (*chosen)->name) == 0
                             : settings->output && ends_with(settings->output, (*chosen)->suffix))
            return NULL;
    AUTO(choices_free) choice_list formats = {0};
    AUTO(buffer_free) struct buffer names = {0};
    list_formats(NULL, &formats);
    choices_join(&formats, &names);
    return error_new("choose a --format: %s", names.bytes);
}

static struct error *write_export(const struct exporter *exporter, const struct saved *saved,
                                  const char *users_name)
{
    AUTO(text_free)
    char *path = users_name ? text_copy(users_name) : saved_output_name(saved, exporter->suffix);
    AUTO(output_close) struct output output;
    struct error *err = output_open(path, users_name != NULL, (const char *[]){saved->path, NULL}, &output);
    if (err)
        return err;
    if (exporter->is_binary && isatty(fileno(output.stream)))
        return error_new("%s is not text, so it is not written to a terminal", exporter->name);
    struct page page = {.out = output.stream};
    exporter->write(&page, saved->analysis);
    page_close(&page);
    err = output_commit(&output);
    if (err)
        return err;
    if (!users_name)
        page_tell(STYLE_PLAIN, "Saved %s, for %s", path, exporter->reader);
    output_tell_if_private(&output, path);
    return NULL;
}

static struct error *export(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    const struct exporter *exporter = exporters;
    struct error *err = operands[0] && operands[1]
                            ? error_new("export takes one profile; name the file to write with -o")
                            : choose_exporter(settings, &exporter);
    if (err) {
        *status = EXIT_USAGE;
        return err;
    }
    AUTO(saved_close) struct saved saved;
    err = saved_open(operands[0], &settings->selection, &saved);
    return err ? err : write_export(exporter, &saved, settings->output);
}

static const struct example examples[] = {
    {"sonde export --format pprof", "the newest profile here"},
    {"sonde export run.sonde -o flames.svg", "the file's suffix tells the format"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .usage = "[PROFILE] --format FORMAT [OPTIONS]",
    .summary = "Write a profile in another tool's format.",
    .examples = examples,
    .statuses = usual_statuses,
    .operands = OPERANDS_PROFILES,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = export,
};
