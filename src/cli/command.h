// A command of sonde. Each has a file of its own, and a line in command.c.
#pragma once

#include "cli/options.h"
#include "cli/statuses.h"
#include "core/guess.h"

// What the shells complete.
enum operands {
    OPERANDS_NONE,
    OPERANDS_JOB, // a command line, whose first word ends the options
    OPERANDS_PROFILES,
    OPERANDS_COMMAND, // one of sonde's
};

// A test runs each one.
struct example {
    const char *line; // for a shell; null ends a table
    const char *purpose;
};

struct command {
    const char *name;
    const char *usage;   // what follows the name
    const char *summary; // one line
    const struct example *examples;
    const struct status *statuses;
    const struct option *options;
    enum operands operands;
    bool reads_variables; // each option's SONDE_* variable is its default
    bool follows_getopt;  // names may be abbreviated, and values empty
    size_t settings_size; // the settings start as zeros

    // An error is printed, and ends sonde with `*status`, or with EXIT_FAILURE if that is still 0.
    struct error *(*run)(void *settings, char **operands, int *status);

    // For a command that takes profiles or else a job: whether its first operand starts a job. Or null.
    bool (*is_job)(const char *word);

    // In place of `options`, for a table that is made from another.
    const struct option *(*make_options)(void);
};

extern const struct command run_command, attach_command, merge_command, report_command, annotate_command,
    diff_command, scale_command, html_command, export_command, time_command, doctor_command, gpu_command,
    help_command;

// With a null after them. The first is `run`, which needs no name.
extern const struct command *const commands[];

const struct command *command_find(const char *name);
struct guess command_guess(const char *name);
const struct option *command_options(const struct command *command);

// By the first of them, which may be null.
static inline enum operands operands_of(const struct command *command, const char *first)
{
    return first && command->is_job && command->is_job(first) ? OPERANDS_JOB : command->operands;
}

// From "sonde" on. The caller frees it.
char *command_synopsis(const struct command *command);

// In help.c.
void command_print_help(const struct command *command);
