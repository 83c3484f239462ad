// Keeps the agent's address space, of which little is ever memory, from counting against the job's limits.
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t limits_soft(int resource);

// The bytes that the threads' states may take in all, under the limits on address space and on data.
uint64_t limits_memory_share(void);

// Gives back most of the channel if the process has a limit on its address space.
void limits_fit_channel(void);

// Large enough for any page size.
enum { GUARD_BYTES = 64 << 10 };

// New memory above a guard, which also keeps the kernel from joining it to a neighbour. It is not locked even
// if the job has asked to lock all that comes, and is never unmapped. Its address, or a negative errno.
long limits_map(size_t size);
