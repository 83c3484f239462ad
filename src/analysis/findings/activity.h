// What kind of thing each stack is doing, by the names of the functions and libraries at its tip.
#pragma once

#include "analysis/analysis.h"

enum activity {
    ACTIVITY_WORK, // all else
    ACTIVITY_ALLOCATING,
    ACTIVITY_COPYING,
    ACTIVITY_TRANSFER, // a system call that reads or writes
    ACTIVITY_LOCKING,
    ACTIVITY_OPENMP, // the runtime's own code, which is nearly all waiting
    ACTIVITY_YIELDING,
    ACTIVITY_MPI,
    ACTIVITY_COLLECTING, // garbage
    ACTIVITY_REFERENCE_BLAS,
    ACTIVITY_MATHS, // the C library's functions of one number at a time
    ACTIVITY_KINDS
};

struct stack_activity {
    uint32_t team_function;   // the body of the outermost OpenMP region around it, or 0
    uint32_t script_function; // the innermost that is written in a script's language, or 0
    uint8_t kind;
    bool is_in_import;
    bool is_in_script;
    bool is_in_gpu_driver; // whose locks, copies and allocations are not the program's
};

struct activity_total {
    double cpu_s;
    uint32_t own_frame; // the user's line that leads to most of that time, if any does
    double own_s;       // the part that it leads to
    uint32_t stack;     // the one that has most of it
};

struct activities {
    struct stack_activity *stacks; // by id
    struct activity_total totals[ACTIVITY_KINDS];
    double own_team_s; // of work in OpenMP regions that are in the user's own source
    bool has_scripts;
};

struct activities *activities_measure(const struct analysis *analysis);
void activities_free(struct activities **activities);

// Finds the user's line that has most of some time. It starts as LINE_VOTE.
struct line_vote {
    struct table frames;
    uint32_t frame;          // 0 until a line has a vote
    double seconds, total_s; // of that line, and of all
};

struct frame_votes {
    uint64_t frame;
    double seconds;
};
#define LINE_VOTE ((struct line_vote){TABLE_OF(struct frame_votes, seconds)})

void line_vote_add(struct line_vote *vote, uint32_t own_frame, double seconds);
void line_vote_free(struct line_vote *vote);
