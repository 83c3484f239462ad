// Lays a process's blocks, variables and mappings over its resident pages.
#pragma once

#include "record/collect/memory/model.h"
#include "record/collect/memory/pages.h"

// Replaces its `weighed` snapshot. `grain_bytes` is how fine the job's figures need to be.
void weighing_run(struct live_process *process, uint64_t grain_bytes);

// The rest is for the parts of a weighing.

struct part {
    struct holder holder;
    struct pages pages;
    double allocated_bytes, variance;
};

struct placed_block {
    uint64_t start, end;
    struct part part;
};

struct weighing {
    struct live_process *process;
    struct pagemap map;
    bool has_relatives;              // with which it may share pages since a fork
    bool has_blocks;                 // so it is known who holds what in the C library's heaps
    VEC(struct placed_block) blocks; // in order of address
    VEC(struct part) parts;          // all else
};

void weighing_add_blocks(struct weighing *weighing);
void weighing_add_statics(struct weighing *weighing);

// Stacks, files, shared memory and what the allocator keeps. The blocks must have been added.
void weighing_add_areas(struct weighing *weighing, uint32_t tid);
