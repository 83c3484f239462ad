// Counts the pages of data files that a process's faults have brought in, by /proc/PID/smaps and by what
// the process tells. Each way may miss some, so a file gets the larger of its two sums.
#pragma once

#include "core/budget.h"
#include "core/table.h"

struct file_sum;
struct live_process;

// It starts as all zeros.
struct mapped_files {
    struct table regions, inodes;
    uint64_t data_kib; // see memory_mapped_data_kib: at the last look, or the least since
    struct budget looks;
};

// It looks only when the process's mapped data has grown, and for a small part of the time.
void mapped_files_look(struct mapped_files *mapped, struct live_process *process);

void mapped_files_add_told(struct mapped_files *mapped, struct file_sum *file, uint64_t inode, uint64_t kib);
