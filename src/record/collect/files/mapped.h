// Counts the pages of data files that a process's faults have brought in, by /proc/PID/smaps.
#pragma once

#include "core/table.h"

struct live_process;

// It starts as all zeros.
struct mapped_files {
    struct table regions;
    uint64_t shared_kib; // the process's, when it was last looked at
    uint64_t next_ns;
};

// It looks only when the process's shared memory has grown, and for a small part of the time.
void mapped_files_look(struct mapped_files *mapped, struct live_process *process);
