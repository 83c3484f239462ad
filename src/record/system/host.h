// The machine that a rank runs on, and how much of it the rank may use.
#pragma once

#include "profile/profile.h"
#include "record/system/procfs.h"

enum { MOST_CORES = 8192 }; // that Linux can be built for

// Tells an out-of-memory kill from any other SIGKILL, by the kernel's count of them.
struct oom_watch {
    char *path;
    uint64_t kills_before;
};

// Fills in the rank's host, CPU and limits, which are those of the process `pid`.
void host_describe(struct profile *profile, uint32_t pid, struct rank *rank, struct oom_watch *oom);

// The cores that a thread may use, as a string such as "0-3,8", and how many they are. 0 if it is gone.
uint32_t host_affinity(struct profile *profile, uint32_t tid, uint32_t *count);

bool oom_watch_saw_kill(const struct oom_watch *oom);

// RAM that is in use and cannot be given back at once; 0 if unknown.
uint64_t host_used_memory_kib(struct proc_file *meminfo);

// RAM that holds shared memory and the files of every tmpfs.
uint64_t host_shared_memory_kib(void);
