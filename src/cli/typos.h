// What the user may have meant by a command line that failed. Any word may name a program or a folder, so
// none is taken for a typo until it has been tried.
#pragma once

#include "cli/command.h"

// Each ends the error's message with a hint, if it has one, and returns the same error.
struct error *typo_hint_for_job(const char *program, struct error *err);
struct error *typo_hint_for_operands(const struct command *command, char **operands, struct error *err);
