// Adds up what a job's whole process tree uses, and writes it slice by slice.
#pragma once

#include "channel/records.h"
#include "profile/rows.h"

struct job;
struct live_process;

// After each poll of the tree.
void resources_add_poll(struct job *job, uint64_t now_ns);

void resources_process_ends(struct live_process *process);

// Takes the kernel's final word, which covers all that the job's first process waited for.
// That process has ended, and the others that have not are orphans.
void resources_add_outcome(struct job *job);

void resources_write_slice(struct job *job, uint64_t now_ns, bool is_last);

// Fills in the totals.
void resources_describe_end(const struct job *job, struct end *end);

// Keeps an exit record's counts for the process's end. `children_cpu_ns` is the record's, or 0 if that is
// impossible.
void resources_process_exits(struct live_process *process, const struct exit_record *record,
                             uint64_t children_cpu_ns);
