// What the collector does for a job because it is one rank among others.
#pragma once

#include "channel/records.h"

struct job;
struct live_process;

// Takes MPI's own answer, in a rank record, over the launcher's.
void ranks_correct(struct live_process *process, const struct record *record);

// For a job that is finishing: whether its supervisor is to print the launch's summary. That falls to rank 0,
// which passes it on to any rank here that outlasts it, so that no rank waits for its neighbours.
bool ranks_take_summary(struct job *job);

// Points from the profile of a job that called a launcher to that of the ranks.
void ranks_note_launch(struct job *job, const char *folder);
