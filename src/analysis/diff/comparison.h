// What changed between two profiles, each of one run or of several, with error bars.
#pragma once

#include "analysis/diff/likeness.h"
#include "analysis/query/spec.h"

// A total of the job, or a table of the list in analysis/tables.c.
struct topic {
    const struct diff_spec *spec;
    const struct table_spec *table; // null for a total
    // A row for each thing in either profile, with its means, their difference, the bar and the verdict.
    // Changes outside the noise come first, and then the larger. Of unrelated programs, only totals.
    struct sheet changes;
};

// The totals come first, and have one row each.
enum { TOPIC_WALL, TOPIC_CPU, TOPIC_MEMORY, TOTAL_TOPICS };

struct diff_outcome {
    const char *verdict; // "faster", "slower" or "noise"; null if a wall time is not known
    double speedup, speedup_low, speedup_high, before_runs, after_runs;
    const struct topic *cause; // that has the row which explains most of it; or null
    const char *cause_table;   // its key
    double cause_row;
};

struct comparison {
    struct sheet outcome; // one row
    VEC(struct topic) topics;
    // Reasons to doubt that like is compared with like.
    struct sheet warnings;

    bool is_sound; // the programs are related, and every run is whole and ended as the others did
};

struct comparison comparison_new(const struct side sides[2]);
void comparison_free(struct comparison *comparison);

// The fields of every table, which the memory's keys name in bytes and the others' in seconds.
enum change_field {
    CHANGE_NAME,
    CHANGE_FILE,
    CHANGE_LINE,
    CHANGE_SOURCE,
    CHANGE_BEFORE,
    CHANGE_AFTER,
    CHANGE_DIFFERENCE,
    CHANGE_BAR,
    CHANGE_PERCENT,
    CHANGE_IS_REAL, // it is outside the noise
    CHANGE_VERDICT, // "more", "less", "new", "gone" or "noise"
    CHANGE_FIELDS
};

static inline bool topic_says_something(const struct topic *topic)
{
    return topic->changes.row_count > topic->spec->is_coarse;
}
