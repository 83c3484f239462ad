// Where the CPU time went. Self time is spent in the thing itself; total time also in what it calls,
// where recursion counts once. Rows are sorted by self time, and then by total time.
#pragma once

#include "analysis/code/scripts.h"
#include "analysis/mpi/rank_spread.h"
#include "analysis/place.h"

// A function, a line or a module. Each table fills in what it shows.
struct hotspot {
    uint64_t key; // a function's or a module's id, or a file's id above a line
    struct place place;
    double self_s, total_s, self_percent, total_percent;
    double count; // of calls, or of a line's runs
    struct rank_spread spread;
    const char *module;
    union {
        struct {
            const char *language;
            double own;
            const char *own_file; // the user's line under which a function spends most of its self time
            double own_line, own_s;
        };
        struct {
            struct script_times script;
            double worker_s; // see workers/givers.h
            double work_s;   // with self_s
        };
        struct {
            const char *path, *names, *build_id;
            double program;
        };
    };
};

extern const struct table_spec functions_table, modules_table;

// Each sample is charged to its innermost frame. Code with no line information has no row.
extern const struct table_spec lines_table;

// Each sample is charged to its innermost frame in the user's own source.
extern const struct table_spec own_lines_table;

// The same four members of another table's row, which works them out by itself.
#define HOTSPOT_COLUMNS(row)                                                                      \
    COLUMN(row, self_s, FIELD_SECONDS, "self s"), COLUMN(row, total_s, FIELD_SECONDS, "total s"), \
        COLUMN(row, self_percent, FIELD_PERCENT, "self"), COLUMN(row, total_percent, FIELD_PERCENT, "total")
#define HOTSPOT_FIGURES(analysis, self_us, total_us)                            \
    .self_s = (double)(self_us) / 1e6, .total_s = (double)(total_us) / 1e6,     \
    .self_percent = cell_percent((double)(self_us), (analysis)->cpu_us).number, \
    .total_percent = cell_percent((double)(total_us), (analysis)->cpu_us).number
