// sonde help, and each command's --help.
#include "cli/command.h"
#include "core/alloc.h"
#include "output/report/page.h"

#include <string.h>

enum { OPTION_COLUMN = 27, NAME_COLUMN = 12, STATUS_COLUMN = 7, LEAST_ROOM = 24 };

static void print_heading(struct page *page, const char *heading)
{
    page_end_line(page);
    page_say(page, STYLE_HEADING, "%s:", heading);
}

// The text goes under a label that leaves it no room.
static void print_entry(struct page *page, const char *label, size_t column, const char *text)
{
    bool is_narrow = page->wraps && page->width < column + LEAST_ROOM;
    bool fits = !is_narrow && strlen(label) + 4 <= column;
    if (!fits) {
        buffer_format(&page->text, "  %s", label);
        page_end_line(page);
    }
    AUTO(text_free)
    char *start = text_format("  %-*s", (is_narrow ? STATUS_COLUMN : (int)column) - 2, fits ? label : "");
    page_say_item(page, start, text);
}

static void print_options(struct page *page, const struct option *options)
{
    for (const struct option *option = options; option->name; option++) {
        if (!option->help)
            continue;
        const char letter[] = {'-', option->letter, ',', 0};
        AUTO(text_free)
        char *label = text_format("%3s --%s%s%s", option->letter ? letter : "", option->name,
                                  option->value_name ? " " : "", option->value_name ?: "");
        AUTO(text_free) char *description = option_description(option);
        print_entry(page, label, OPTION_COLUMN + 1, description);
    }
}

// Each line can be pasted whole.
static void print_examples(struct page *page, const struct example *examples)
{
    size_t widest = 0, longest = 0;
    for (const struct example *example = examples; example->line; example++) {
        widest = MAX(widest, strlen(example->line));
        longest = MAX(longest, strlen(example->purpose));
    }
    bool is_beside = widest + longest + strlen("    # ") <= page->width;
    for (const struct example *example = examples; example->line; example++) {
        if (is_beside)
            buffer_format(&page->text, "  %-*s  # %s\n", (int)widest, example->line, example->purpose);
        else
            buffer_format(&page->text, "  # %s\n  %s\n", example->purpose, example->line);
    }
}

void command_print_help(const struct command *command)
{
    AUTO(page_close) struct page page = page_open(stdout);
    AUTO(text_free) char *synopsis = command_synopsis(command);
    page_say_item(&page, "Usage: ", synopsis);
    page_say(&page, STYLE_PLAIN, "%s", command->summary);
    print_heading(&page, "Examples");
    print_examples(&page, command->examples);
    print_heading(&page, "Options");
    print_options(&page, command_options(command));
    print_options(&page, common_options);
    if (command->reads_variables)
        page_say(&page, STYLE_PLAIN, "Each option's default comes from a variable: SONDE_RATE for --rate.");
    print_heading(&page, "Exit status");
    for (const struct status *status = command->statuses; status->code; status++)
        print_entry(&page, status->code, STATUS_COLUMN, status->meaning);
    if (command != &run_command)
        return;
    print_heading(&page, "Other commands");
    for (const struct command *const *other = commands + 1; *other; other++)
        print_entry(&page, (*other)->name, NAME_COLUMN, (*other)->summary);
}

static struct error *help(void *settings, char **operands, int *status)
{
    (void)settings;
    const struct command *command = operands[0] ? command_find(operands[0]) : &run_command;
    *status = EXIT_USAGE;
    if (!command) {
        struct guess guess = command_guess(operands[0]);
        return guess_offer(&guess, "",
                           error_new("'%s' is not one of sonde's commands%s", operands[0],
                                     guess.name ? "" : "; `sonde help` lists them"));
    }
    if (operands[0] && operands[1])
        return error_new("help takes one command, but '%s' follows '%s'", operands[1], operands[0]);
    *status = 0;
    command_print_help(command);
    return NULL;
}

const struct command help_command = {
    .name = "help",
    .usage = "[COMMAND]",
    .summary = "Describe one of these commands, with examples.",
    .examples = (const struct example[]){{"sonde help report", "the same as sonde report --help"}, {0}},
    .statuses = usual_statuses,
    .operands = OPERANDS_COMMAND,
    .run = help,
};
