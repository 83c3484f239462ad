// Where threads were blocked, the longest wait first.
//
// Most waiting is harmless: a pool with no work, or a parent whose children are busy. So beside its
// `time_s` a wait has a `delay_s`, the part that held the job up. Waits for a disk or a mutex always do.
// The others share the time in which the job kept no core busy, and the likelier causes take theirs first.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/site.h"

struct wait_row {
    struct wait_key {
        struct site site;
        uint64_t stack; // 0 if waits are grouped by site alone
    } key;
    struct place place;
    double time_s, error_s, delay_s, threads;
    double variance_ms2;
    union cell stack;
    const char *object; // that it waited for longest
    double object_us;
};

extern const struct table_spec waits_table;       // by the user's own line
extern const struct table_spec wait_stacks_table; // by whole stack

// A delay matters if it is a twentieth of the run, and 0.05 s.
static inline double notable_delay_s(const struct analysis *analysis)
{
    return fmax(0.05, 0.05 * analysis->job.rank_wall_us / 1e6);
}
