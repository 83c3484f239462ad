// One thread's strata.
#pragma once

#include "job/cuda/launch.h"

// It starts as all zeros.
struct strata {
    struct map by_key;
    struct stratum *last, *batch;
};

// That of the thread's next launch, which is new if its hash is. Null if there is no room.
struct stratum *strata_next(struct strata *strata, uint64_t hash);
