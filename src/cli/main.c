// Finds the command and runs it. The job inherits this process's signals, environment and descriptors,
// so nothing here changes them.
#include "channel/launchers.h"
#include "cli/parse.h"
#include "cli/typos.h"
#include "core/alloc.h"
#include "core/match.h"
#include "core/own_stack.h"
#include "output/report/page.h"
#include "record/launch/ranks/script.h"

#include <stdlib.h>
#include <string.h>

static bool has_empty_word(char **words)
{
    while (*words && **words)
        words++;
    return *words;
}

static struct error *start(const struct command *command, char **argv, int *status)
{
    AUTO(alloc_free) char *settings = alloc_zeroed(1, command->settings_size);
    struct common_settings common = {0};
    struct error *err = parse_words(command, argv, settings, &common);
    if (err) {
        *status = EXIT_USAGE;
    } else if (common.wants_help) {
        command_print_help(command);
    } else if (common.wants_version) {
        printf("sonde %s\n", SONDE_VERSION);
    } else if (command->operands == OPERANDS_JOB && !argv[0]) {
        *status = EXIT_USAGE;
        const char *name = command == &run_command ? "" : command->name, *space = *name ? " " : "";
        err = error_new("no command to run; try `sonde %s%s./program`, or `sonde %s%s--help`", name, space,
                        name, space);
    } else if (operands_of(command, argv[0]) == OPERANDS_PROFILES && has_empty_word(argv)) {
        *status = EXIT_USAGE;
        err = error_new("an argument is empty; is a variable not set?");
    } else {
        err = command->run(settings, argv, status);
        if (err && operands_of(command, argv[0]) == OPERANDS_PROFILES)
            typo_hint_for_operands(command, argv, err);
        else if (err && (command == &run_command || command == &scale_command) &&
                 (*status == EXIT_NOT_FOUND || *status == EXIT_CANNOT_RUN))
            typo_hint_for_job(argv[0], err);
    }
    options_release(command_options(command), settings);
    return err;
}

static struct error *dispatch(int argc, char **argv, int *status)
{
    // Before any option is read, since nothing may keep the launcher from running.
    if (argc > 3 && strcmp(argv[1], SCRIPT_LAUNCH_WORD) == 0) {
        *status = EXIT_NOT_FOUND;
        return script_launch(argv[2], argv + 3);
    }
    if (argc == 3 && fits_pattern(argv[1], "@(-h|--help)") && command_find(argv[2]))
        return start(&help_command, argv + 1, status);
    const struct command *command = argv[1] ? command_find(argv[1]) : NULL;
    return command ? start(command, argv + 1, status) : start(&run_command, argv, status);
}

static int run_to_end(int argc, char **argv)
{
    int status = 0;
    AUTO(error_free) struct error *err = dispatch(argc, argv, &status);
    if (!err && (fflush(stdout) != 0 || ferror(stdout)))
        err = error_from_errno("cannot write the output");
    if (!err)
        return status;
    page_tell(STYLE_PLAIN, "sonde: %s", err->message);
    return status ? status : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_USAGE;
    own_stack_run(run_to_end, argc, argv);
}
