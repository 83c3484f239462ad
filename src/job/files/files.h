// The probe that counts the job's use of files. This is all that the agent knows of it.
//
// Its wrappers call the function that they hide with no lock held and nothing to undo, so a thread may be
// cancelled there, or jump out. They make only raw system calls, so errno stays as that function left it.
#pragma once

#include "channel/probe.h"

#include <stdatomic.h>
#include <stdio.h>

// For a new image, when it has one thread. `program` is its path, or null.
void files_start(const struct probe_api *agent, uint64_t page_bytes, const char *program,
                 const atomic_bool *has_scripts);
void files_after_fork(void);

// For the wrapper of vfork, which is in assembly, since the child would overwrite a frame of ours. It jumps
// to what this returns.
void *files_before_vfork(void);

// For good: from now on the wrappers only pass calls on.
void files_stop(void);

// For descriptors that the job closes by other ways than `close`.
void files_closed(unsigned first, unsigned last);

// After a descriptor has been mapped, and before any range of addresses is unmapped or replaced.
void files_mapped(const void *start, size_t size, int fd);
void files_unmapping(const void *start, size_t size);

// What the wrapper of fopen does. The agent has that name, since it must see the caller.
FILE *files_fopen(const char *path, const char *mode);
