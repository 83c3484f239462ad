// Folds the names of a profile's files for the last time. The job keeps the first few names of each pattern,
// since it cannot know that more will come, and no rank knows of the others' files.
#pragma once

#include "analysis/analysis.h"

struct file_name {
    uint64_t name; // string: of tallies
    uint32_t group;
    uint32_t rank; // the only one that has it, or 0
    double time_ns, bytes;
    bool is_packages;
};

struct file_names {
    struct table names; // of struct file_name
    VEC(char *) groups; // each a path or a pattern
};

struct file_names file_names_fold(const struct analysis *analysis);
void file_names_free(struct file_names *names);

// Of all kinds of call.
double file_tally_time_ns(const struct analysis *analysis, uint32_t tally);
