#include "cli/command.h"

#include "core/alloc.h"

#include <string.h>

const struct command *const commands[] = {&run_command,    &report_command,
                                          &attach_command, &annotate_command,
                                          &diff_command,   &scale_command,
                                          &html_command,   &export_command,
                                          &time_command,   &merge_command,
                                          &doctor_command, &gpu_command,
                                          &help_command,   NULL};

const struct command *command_find(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

struct guess command_guess(const char *name)
{
    struct guess guess = guess_for(name);
    for (const struct command *const *command = commands; *command; command++)
        guess_consider(&guess, (*command)->name);
    return guess;
}

const struct option *command_options(const struct command *command)
{
    static const struct option none[] = {{0}};
    return command->make_options ? command->make_options() : command->options ?: none;
}

char *command_synopsis(const struct command *command)
{
    return text_format(command == &run_command ? "sonde [%s] %s" : "sonde %s %s", command->name,
                       command->usage);
}
