// A command of sonde. Each has a file of its own, and a line in main.c's table.
#pragma once

#include "cli/options.h"

// Sonde's own failure, as with env, nice and time; 126 and 127 tell of the command that it was to run.
enum { EXIT_USAGE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct command {
    const char *name;
    const char *usage;    // what follows the name
    const char *summary;  // one line
    const char *examples; // whole lines
    const struct option *options;
    bool wraps_command;   // see options_parse
    size_t settings_size; // the settings start as zeros

    // An error is printed, and ends sonde with `*status`, or with EXIT_FAILURE if that is still 0.
    struct error *(*run)(void *settings, char **operands, int *status);

    // In place of `options`, for a table that is made from another.
    const struct option *(*make_options)(void);

    // Then `run` gets all its words, from its own name on, and no settings.
    bool parses_its_options;
};

void command_print_help(const struct command *command);

extern const struct command run_command, merge_command, report_command, annotate_command, diff_command,
    html_command, export_command, time_command, doctor_command, gpu_command;
