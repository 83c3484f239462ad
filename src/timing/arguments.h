// GNU time's options, read by the same getopt, so that their abbreviations work too.
#pragma once

#include "core/error.h"

#include <stdbool.h>

struct timing_arguments {
    const char *format, *output; // the output is null for stderr
    bool appends, is_quiet, wants_help, wants_version;
    char **command;
};

// Reads argv[1] on, and $TIME.
struct error *timing_parse_arguments(char **argv, struct timing_arguments *arguments);
