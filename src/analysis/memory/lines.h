// Memory by the user's line, or else by what kind it is.
#pragma once

#include "analysis/memory/peak.h"
#include "analysis/place.h"
#include "analysis/query/spec.h"

extern const struct table_spec memory_lines_table, memory_stacks_table;

struct memory_key {
    uint32_t kind, name;           // as in struct holding
    uint32_t function, file, line; // the user's line; or else only a function
    uint32_t stack;                // in the table of stacks
};

struct memory_row {
    struct memory_key key;
    const char *kind, *name;
    struct place place;
    const char *what; // the line's source, or else words for the row
    double resident_bytes, percent, allocated_bytes;
    double growth_bytes_per_s; // 0 unless it kept growing
    double last_bytes;         // in a job that is running
    double rank_min_bytes, rank_mean_bytes, rank_max_bytes, max_rank;
    union cell stack;
    double step;    // the page's bin whose peak it is of
    bool is_cached; // on a GPU, by a framework
};

// The time in which growth is looked for, and when the run or its stretch ended.
struct growth_span {
    double start_us, until_us, end_us;
};

// The rows of memory_lines_table for any peak.
struct sheet memory_lines_at(const struct analysis *analysis, const struct memory_peak *peak,
                             struct growth_span span);

// Null if no row kept growing.
const struct memory_row *memory_fastest_growing(const struct sheet *lines);

// "solver.c:12", or words for a row that has no line. The caller frees it.
char *memory_row_title(const struct memory_row *row);
