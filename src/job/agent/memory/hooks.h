// Stands in front of malloc, mmap and their kin. Each call goes on to the job's own allocator unchanged, and
// what that returns is returned.
#pragma once

#include <stdbool.h>

// Until this is called, and with an allocator that is not known, each hook is a tail call.
void memory_hooks_start(void);

// Whether the process has memory that no hook sees, so that its samples must count page faults.
extern bool memory_has_private_allocator;
