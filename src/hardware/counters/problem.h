// Why something cannot be counted. Profiles hold these numbers: add at the end.
#pragma once

#include <stdint.h>

enum counter_problem {
    PROBLEM_NONE,
    PROBLEM_REFUSED,
    PROBLEM_NO_PMU,
    PROBLEM_NOT_OFFERED,
    PROBLEM_PARANOID,
    PROBLEM_FILTERED,
    PROBLEM_NO_LIBPFM,
    PROBLEM_NO_ENCODING,
    PROBLEM_NO_PRESET,
    PROBLEM_NO_DESCRIPTOR,
    PROBLEM_NO_LOCKED_MEMORY,
    PROBLEM_NO_MIGRATIONS,
    PROBLEM_NEVER_SCHEDULED,
    PROBLEM_RUN_MIGRATIONS,
    PROBLEM_KINDS
};

struct problem_words {
    const char *why, *remedy; // the remedy may be null
};

// Takes any number.
struct problem_words problem_describe(uint64_t problem);
