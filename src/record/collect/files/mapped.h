// Counts the pages of data files that a process's faults have brought in, by /proc/PID/smaps and by what
// the process tells. Each way may miss some, so a file gets the larger of its two sums.
#pragma once

#include "core/table.h"

struct file_sum;
struct live_process;

// It starts as all zeros.
struct mapped_files {
    struct table regions, inodes;
    uint64_t shared_kib; // the process's, when it was last looked at
    uint64_t next_ns;
};

// It looks only when the process's shared memory has grown, and for a small part of the time.
void mapped_files_look(struct mapped_files *mapped, struct live_process *process);

void mapped_files_add_told(struct mapped_files *mapped, struct file_sum *file, uint64_t inode, uint64_t kib);
