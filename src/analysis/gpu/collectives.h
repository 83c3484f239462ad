// Communication between GPUs, through NCCL. Its time is that of its kernels, which wait for the other ranks.
#pragma once

#include "analysis/query/query.h"
#include "analysis/site.h"

struct collective_row {
    struct collective_key {
        uint64_t name; // its hash
        struct site site;
    } key;
    const char *name;
    struct place place;
    double calls, bytes, time_s;
};

// By collective and line; the longest first.
extern const struct table_spec gpu_collectives_table;

// By a rank's id, the share of NCCL's time that held it up: a thread waited for the GPU, which had no other
// work. The rest was hidden behind computing. The caller frees it.
double *collectives_find_exposed_shares(const struct analysis *analysis);

// Whether it is the work of one of NCCL's kernels.
bool tally_is_collective(const struct profile *profile, const struct tally *tally);
