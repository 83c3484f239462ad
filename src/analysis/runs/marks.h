// What tells that two runs are of one program.
//
// A run that fails at once has little but its command to be known by, and one that a wrapper starts has
// little but its code. So each has several marks, and one that they share is enough.
#pragma once

#include "analysis/analysis.h"

enum { RUN_MARKS = 3 };

// A mark that the run lacks is 0.
void marks_take(const struct analysis *analysis, uint64_t marks[RUN_MARKS]);
bool marks_agree(const uint64_t first[RUN_MARKS], const uint64_t second[RUN_MARKS]);
