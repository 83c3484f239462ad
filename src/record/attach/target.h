// A running process that sonde attaches to, with its descendants.
#pragma once

#include "core/error.h"
#include "core/vec.h"
#include "record/collect/protocol.h"
#include "record/collect/sampling.h"

struct target {
    uint32_t pid;
    uint32_t rank;
    uint64_t started_ns; // tells it from a later process with its pid
};

typedef VEC(struct target) target_list;

struct attach_options {
    const char *output; // or null
    uint32_t seconds, rate_hz;
    bool omits_source, is_quiet;
    struct buffer own_directories;

    // For the ranks of a Slurm job; else zeros.
    uint32_t rank_count;
    uint64_t launch_id;
};

// An error says why the process is not ours to look at. `pid` may also be that of one of its threads.
struct error *target_find(uint32_t pid, struct target *target);

bool target_lives(const struct target *target);

// A collector that has a job for each target. `sockets` are as for collector_add_job, or null.
struct collector *targets_collector(const target_list *targets, const struct attach_options *options,
                                    uint32_t supervisor_pid, const int *sockets);
