// Reads many profiles, and holds only one at a time on each thread.
#pragma once

#include "analysis/analysis.h"

// Keeps what it needs of one run: the analysis and its texts are freed afterwards. Either `analysis` or
// `problem` is null. It is called on several threads at once, so it writes to a place of that index's own.
typedef void run_reducer(void *context, size_t index, const struct analysis *analysis, const char *problem);

// Of the selection, only the user's own directories count.
void runs_read(char *const *paths, size_t count, const struct selection *selection, run_reducer *reduce,
               void *context);
