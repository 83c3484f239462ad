// The parts of the man page and of the completion scripts that are made from the commands' tables.
#pragma once

#include "cli/command.h"

#include <stdio.h>

// Each prints what it has to say of one command.
void man_synopsis(const struct command *command);
void man_command(const struct command *command);
void man_statuses(const struct command *command);
void man_variables(const struct command *command);
void bash_command(const struct command *command);
void zsh_name(const struct command *command);
void zsh_command(const struct command *command);
void fish_command(const struct command *command);

// Calls `print` with each option that is shown, the common ones too.
void each_option(const struct command *command,
                 void (*print)(const struct command *command, const struct option *option));

// What a shell is to offer. The templates know these words.
const char *operands_kind(const struct command *command); // none, job, profile or command
const char *value_kind(const struct option *option);      // none, file, folder, profile, choice or list

// Prints the text, with `escape` before each character that is in `special`.
void print_escaped(const char *text, const char *special, const char *escape);
