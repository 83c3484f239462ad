// Where the threads are now, or where those that lived to the job's end were last seen.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/site.h"

struct position_row {
    struct position_key {
        struct site site;
        uint32_t step;
        uint32_t thread; // 0 in a row for a place
    } key;
    struct place place;
    double threads, step;

    // Of the thread that came last.
    double tid, pid, for_s, since_us;
    const char *name, *object;
    union cell stack;
    size_t order;
};

// A row for each thread.
extern const struct table_spec positions_table;

// A row for each place, with the stack of one of its threads. Places in the user's own code come first.
extern const struct table_spec places_table;

// Whether the job was killed or still runs, so that where it stands is news.
static inline bool job_is_unfinished(const struct analysis *analysis)
{
    return analysis->job.fate == FATE_RUNNING || totals_was_cut_short(&analysis->job);
}
