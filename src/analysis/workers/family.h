// How the job's processes are related, and which program each is.
#pragma once

#include "analysis/analysis.h"

// No climb from a process towards the job's first goes further. A damaged profile may have a circle.
enum { MOST_GENERATIONS = 64 };

struct relative {
    uint32_t parent;         // 0 for the first process of a rank
    uint32_t previous, next; // the images of the same pid before and after an exec
    uint32_t status;         // as from wait(2); 0 unless it is known to have failed
    uint32_t program;        // equal for those with the same name and script
    const char *name;
    const char *script; // that an interpreter runs, or null
    uint64_t end_us;
};

// By process. The caller frees it.
struct relative *family_find(const struct analysis *analysis);
