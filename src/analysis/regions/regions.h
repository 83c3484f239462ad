// The regions that a program has named. Rows are in preorder, the longest of siblings first, and end with the
// counters as in analysis/regions/counters.h. A call that has yet to end is in the calls, total and self
// times.
#pragma once

#include "analysis/regions/counters.h"

// One region, or one part of it.
struct region_row {
    struct region_key {
        uint32_t region, part; // a thread's id, a core plus 1, or a rank's id
    } key;
    double depth;
    const char *name, *parent, *where;
    double calls, total_s, self_s;
    double rank, tid, core;
    struct counted counted;

    // Of the whole run.
    double min_s, mean_s, max_s, threads, slowest_thread_s, open_calls;
    struct region_times times;
    size_t order;
};

extern const struct table_spec regions_table;

// A row for each part of each region. The argument is "thread", "core" or "rank".
extern const struct table_spec region_parts_table;

// Ends without beginnings, and the like.
struct mistake_row {
    uint32_t key[2];
    const char *name, *mistake;
    double count;
};

extern const struct table_spec region_mistakes_table;
