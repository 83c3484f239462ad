// Source and machine code in their own order, with the time at each line and instruction.
#pragma once

#include "analysis/analysis.h"

// The code to list: the functions of one name, or all that is in one file. Both are strings, and one is 0.
struct subject {
    uint32_t name, path;
};

typedef VEC(struct subject) subject_list;

// `wanted` is a function's name, the end of a file's path, or a part of just one name. If it is null, the
// subjects are the few hottest functions, the user's own if there are any.
struct error *subjects_find(const struct analysis *analysis, const char *wanted, subject_list *subjects);

bool subject_has_frame(const struct profile *profile, struct subject subject, const struct frame *frame);

// One row: the subject's name, module and time.
struct sheet subject_sheet(const struct analysis *analysis, struct subject subject);

// The lines of the subject that the profile has text, time or a count for, by file and then by number.
struct sheet listing_sheet(const struct analysis *analysis, struct subject subject);

// The subject's instructions by address, wherever it is inlined: those around the samples, or with
// `is_whole` all. Their time is that of the whole job, whatever the selection.
struct error *assembly_sheet(const struct analysis *analysis, struct subject subject, bool is_whole,
                             struct sheet *sheet);
