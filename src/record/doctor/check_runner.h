// Runs checks side by side, each in a process of its own, so that one that hangs or crashes costs only its
// own verdicts.
#pragma once

#include "record/doctor/answer.h"
#include "record/doctor/paths.h"

struct check {
    const char *subject; // of the verdict that is given if it fails
    void (*run)(const struct check *check, struct answer *answer);
    const char *operand;  // or null
    uint64_t deadline_ns; // set for it
};

// Adds their verdicts in order. What is still running at the deadline, on CLOCK_MONOTONIC, is killed with all
// that it has started; so it is if the caller dies.
void checks_run(const struct check *checks, size_t count, uint64_t deadline_ns, struct answer *answer);

// From within a check: runs `run` for each operand, and is done before the check's own deadline.
void checks_branch(const struct check *check, void (*run)(const struct check *, struct answer *),
                   const path_list *operands, struct answer *answer);
