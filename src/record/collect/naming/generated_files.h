// What only files can tell of the generated code of a process that has no agent. The binaries' worker reads
// them.
#pragma once

#include "record/collect/naming/space.h"
#include "unwind/perf_map.h"

struct generated_files {
    bool is_ready; // until then, the rest is the worker's
    bool is_abandoned;
    uint32_t pid;
    VEC(struct mapping) candidates; // for a JIT list
    size_t searched;                // of those

    // What is new. The reader takes it away.
    VEC(uint64_t) descriptors;
    struct buffer text; // of the perf map, up to its offset
    struct perf_map map;
};

// Nobody removes a perf map, so an earlier process with the same pid may have left one. The age is that of
// the present process.
bool generated_map_is_left_over(uint64_t modified_ns, uint64_t age_ns);

void generated_files_read(struct generated_files *files, struct space *space);

// It may be called while the worker reads.
void generated_files_free(struct generated_files **files);
