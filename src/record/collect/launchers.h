// Tells the commands that start ranks from those that are ranks.
#pragma once

#include <stdbool.h>

// The word of the command that names a launcher, be it behind `env`, `timeout` or the like; or null.
const char *launcher_in(char *const *command);

// Whether it is a launcher's agent on a host, which Slurm may have started as if it were a rank.
bool is_launcher_daemon(char *const *command);
