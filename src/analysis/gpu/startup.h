// What a job does before its GPUs can work, wherever in the run that falls.
#pragma once

#include "analysis/query/bins.h"
#include "analysis/site.h"

enum startup { STARTUP_NONE, STARTUP_IMPORTING, STARTUP_COMPILING, STARTUP_KINDS };

// Who asked for the compiling.
enum compiler { COMPILER_FRAMEWORK, COMPILER_CUDNN, COMPILER_DRIVER, COMPILER_PROGRAM, COMPILERS };

struct startups {
    uint8_t *of_stack;
    const struct bins *slices;
    double (*slices_us)[STARTUP_KINDS]; // the most that any thread of a process with GPU work spent so
    double seconds[STARTUP_KINDS];      // their sums
    uint32_t compiling_frame;           // the user's line with most of that; or 0
    enum compiler compiler;             // the one with most
};

// The `enum startup` of each stack. The caller frees it.
uint8_t *startup_of_stacks(const struct profile *profile);

struct startups startups_find(const struct analysis *analysis);
void startups_free(struct startups *startups);

// Of any kind.
double startups_us_within(const struct startups *startups, struct when when);
