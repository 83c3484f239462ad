// How a process that should be recorded, and has no collector, gets one: before it has done anything, it
// starts again under a sonde, which takes over its pid and stands in for it as in any other run.
#pragma once

// `arguments` must begin with a name for the program.
// For a library's constructor, which glibc gives the last two arguments. Returns only if it cannot be done,
// and the process then goes on as it was. Options go in `environment`, as SONDE_* variables.
void relaunch_under(const char *sonde_path, char **arguments, char **environment);
