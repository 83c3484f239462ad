// Threads and processes, the busiest first.
#pragma once

#include "analysis/query/spec.h"

struct thread_row {
    uint64_t key; // its id
    double tid, pid, rank;
    const char *name;
    double main, running_s, waiting_s, starved_s, life_s, start_s, sampled_s;
};

struct process_row {
    uint64_t key; // its id
    double pid, parent_pid, rank;
    union cell command;
    double cpu_s, sampled_s, peak_bytes, threads, start_s, life_s;
    const char *unsampled;
};

extern const struct table_spec threads_table, processes_table;

// The processes that the agent could not enter: a row for each reason, with what to do about it.
struct unsampled_row {
    uint64_t key; // enum unsampled_reason
    const char *reason, *why, *remedy;
    double processes, cpu_s, cpu_percent;
    union cell command; // of the busiest
    uint64_t busiest_us;
};

extern const struct table_spec unsampled_table;

// The time that the selected threads were ready to run with no core.
double starved_us(const struct analysis *analysis);
