// `ulimit -s` is set for the job, which must inherit it as it is. Sonde's libraries need more than a small
// one.
#pragma once

// Calls `function` with a stack of the usual size, which later threads get too, and exits with its result.
__attribute__((noreturn)) void own_stack_run(int (*function)(int, char **), int argc, char **argv);
