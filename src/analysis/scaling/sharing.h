// Which code the threads or ranks of a run share, and which only one of them runs.
#pragma once

#include "analysis/findings/activity.h"
#include "analysis/threads/idleness.h"
#include "analysis/workers/family.h"

// What a sample's thread is doing for the job.
enum deed {
    DEED_NONE,    // it idles or is blocked, or belongs to a launcher or to MPI
    DEED_WORK,    // it runs, or sleeps as the program asks while its rank has nothing else to do
    DEED_WAIT,    // it is on a core, but takes a lock, uses a file or waits for a GPU
    DEED_RUNTIME, // OpenMP hands out work or wakes threads
    DEED_MPI,
};

struct stack_sharing {
    uint32_t function; // the innermost that is not the system's or OpenMP's
    uint32_t caller;   // the user's line that called the own frame's function, or 0
    bool is_of_one_thread, is_of_one_rank;
};

struct sharing {
    const struct analysis *analysis;
    struct activities *activities;
    uint8_t *machinery;
    struct relative *family;
    struct idleness idleness;
    struct stack_sharing *stacks; // by id
};

struct sharing sharing_measure(const struct analysis *analysis);
void sharing_free(struct sharing *sharing);

// Also gives the seconds of the sample that go to the deed.
enum deed deed_of(const struct sharing *sharing, const struct sample *sample, double *seconds);

// Whether a stack waits for the other threads of OpenMP, BLAS or TBB.
bool stack_waits_for_team(const struct sharing *sharing, uint32_t stack);
