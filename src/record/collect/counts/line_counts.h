// How often each line ran, in a program built with --coverage. job/agent/counts/gcov.c tells where the
// counters come from.
#pragma once

#include "record/collect/model.h"

void line_counts_on_record(struct live_process *process, const struct record *record);

// Writes the job's counts, or a note of why it has none, and frees them.
void line_counts_write(struct job *job);
