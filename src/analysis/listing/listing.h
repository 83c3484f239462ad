// Source and machine code in their own order, with the time at each line and instruction.
#pragma once

#include "analysis/place.h"

// The code to list: the functions of one name, or all that is in one file. Both are strings, and one is 0.
struct subject {
    uint32_t name, path;
    const bool *files; // if not null, by file: where a script's function of that name must be
};

typedef VEC(struct subject) subject_list;

// By frame, the seconds of its workers (see workers/givers.h) in the stretch. The caller frees it.
double *frame_workers_measure(const struct analysis *analysis);

// `wanted` is a function's name, the end of a file's path, or a part of just one name. If it is null, the
// subjects are the few hottest functions, the user's own if there are any.
struct error *subjects_find(const struct analysis *analysis, const double *workers_s, const char *wanted,
                            subject_list *subjects);

bool subject_has_frame(const struct profile *profile, struct subject subject, const struct frame *frame);

struct subject_total {
    const char *name, *module;
    double self_s, total_s, total_percent;
    double calls; // NaN if they were not counted
};

struct subject_total subject_measure(const struct analysis *analysis, struct subject subject);

struct line_row {
    struct place place; // its source keeps its indentation
    double self_s, total_s, self_percent, total_percent, count;
    double resident_bytes; // at the peak
    double worker_s;
};

// The lines of the subject that the profile has text, time or a count for, by file and then by number.
struct sheet listing_sheet(const struct analysis *analysis, const double *workers_s, struct subject subject);

struct instruction_row {
    const char *function, *mnemonic, *operands, *arithmetic;
    double address, size, self_s, self_percent, element_bits, vector_bits, divides, memory;
    struct place place;
};

// The subject's instructions by address, wherever it is inlined: those around the samples, or with
// `is_whole` all. Their time is that of the whole job, whatever the selection.
struct error *assembly_sheet(const struct analysis *analysis, struct subject subject, bool is_whole,
                             struct sheet *sheet);
