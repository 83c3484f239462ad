// Options are data: one table gives a command its parser, its help and its SONDE_* variables.
#pragma once

#include "core/buffer.h"
#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum option_type {
    OPTION_FLAG,        // bool
    OPTION_NUMBER,      // uint32_t, from `least` to `most`
    OPTION_TEXT,        // const char *
    OPTION_DIRECTORIES, // struct buffer: each made absolute and followed by a NUL; may be given again
};

struct option {
    const char *name; // without the dashes; null ends a table
    char letter;      // or 0
    enum option_type type;
    size_t offset;          // of its value in the command's settings
    const char *value_name; // for the help
    const char *help;       // null for one that only sonde itself gives
    uint32_t least, most;
    bool takes_one_dash; // before its name, as well as two
};

// Fills `settings` from argv[1] on, and moves the operands to the front of `argv`, with a null after them.
// With `wraps_command`, options end at the first operand, and each one's SONDE_* variable is its default.
// Sets `wants_help` for -h and --help. A mistyped option's error names the nearest one.
struct error *options_parse(const struct option *options, bool wraps_command, char **argv, void *settings,
                            bool *wants_help);

void options_describe(const struct option *options, FILE *out);

// Appends the words, each followed by a NUL, that would give these settings from any folder.
void options_spell(const struct option *options, const void *settings, struct buffer *words);
