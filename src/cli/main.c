// Finds the command and runs it. The job inherits this process's signals, environment and descriptors,
// so nothing here changes them.
#include "cli/command.h"
#include "core/alloc.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

// The first is the one that needs no name.
static const struct command *const commands[] = {
    &run_command,    &report_command, &annotate_command, &diff_command,   &html_command,
    &export_command, &time_command,   &merge_command,    &doctor_command, &gpu_command};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static const struct option *options_of(const struct command *command)
{
    return command->make_options ? command->make_options() : command->options;
}

void command_print_help(const struct command *command)
{
    bool is_default = command == commands[0];
    printf("Usage: sonde %s%s%s %s\n%s\n\nOptions:\n", is_default ? "[" : "", command->name,
           is_default ? "]" : "", command->usage, command->summary);
    options_describe(options_of(command), stdout);
    if (command->wraps_command)
        printf("Each option's default comes from a variable: SONDE_NAME for --name.\n");
    if (command->examples)
        printf("\nExamples:\n%s", command->examples);
    if (!is_default)
        return;
    printf("\nOther commands:\n");
    for (size_t i = 1; i < COUNT_OF(commands); i++)
        printf("  %-10s %s\n", commands[i]->name, commands[i]->summary);
    printf("\n`sonde help COMMAND` describes one, and `sonde --version` gives the version.\n");
}

static struct error *help(const char *name, int *status)
{
    const struct command *command = name ? find_command(name) : commands[0];
    if (!command) {
        *status = EXIT_USAGE;
        return error_new("'%s' is not one of sonde's commands; `sonde --help` lists them", name);
    }
    command_print_help(command);
    return NULL;
}

static void release_options(const struct option *options, char *settings)
{
    for (; options->name; options++)
        if (options->type == OPTION_DIRECTORIES)
            buffer_free((struct buffer *)(settings + options->offset));
}

static struct error *start(const struct command *command, char **argv, int *status)
{
    if (command->parses_its_options)
        return command->run(NULL, argv, status);
    const struct option *options = options_of(command);
    AUTO(alloc_free) char *settings = alloc_zeroed(1, command->settings_size);
    bool wants_help = false;
    struct error *err = options_parse(options, command->wraps_command, argv, settings, &wants_help);
    if (!err && !wants_help && command->wraps_command && !argv[0])
        err = error_new("no command to run; try `sonde ./program`, or `sonde --help`");
    if (err)
        *status = EXIT_USAGE;
    else if (wants_help)
        command_print_help(command);
    else
        err = command->run(settings, argv, status);
    release_options(options, settings);
    return err;
}

static struct error *dispatch(char **argv, int *status)
{
    const char *first = argv[1] ? argv[1] : "";
    if (strcmp(first, "--version") == 0) {
        printf("sonde %s\n", SONDE_VERSION);
        return NULL;
    }
    if (strcmp(first, "help") == 0)
        return help(argv[2], status);
    const struct command *command = find_command(first);
    return command ? start(command, argv + 1, status) : start(commands[0], argv, status);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_USAGE;
    int status = 0;
    AUTO(error_free) struct error *err = dispatch(argv, &status);
    if (!err && (fflush(stdout) != 0 || ferror(stdout)))
        err = error_from_errno("cannot write the output");
    if (!err)
        return status;
    AUTO(page_close) struct page page = page_open(stderr);
    page.wraps = false;
    page_say(&page, STYLE_PLAIN, "sonde: %s", err->message);
    return status ? status : EXIT_FAILURE;
}
