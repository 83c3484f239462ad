// How often each line ran, in a program built with --coverage. job/agent/counts/gcov.c tells where the
// counters come from.
#pragma once

#include "channel/records.h"

struct job;
struct live_process;
struct worker;

void line_counts_on_record(struct live_process *process, const struct record *record);

// For a job that has ended: has workers write its counts, or a note of why it has none, and free them.
// Call it until the job's `line_counts` is null.
void line_counts_advance(struct job *job, struct worker *gcov_worker);
