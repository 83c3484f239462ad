// Follows a job's process tree through /proc, which also shows the processes that no agent is in.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct job;

// For a job that was running before: finds its processes and threads, and leaves out what they have used.
void tree_adopt(struct job *job);

// Reads each process and thread. `may_have_grown`: some process on the machine has started since last time.
// True if any has ended or replaced its program, which is then left for tree_settle.
bool tree_poll(struct job *job, uint64_t now_ns, bool may_have_grown);

// Acts on what the poll saw. A drain must come between the two, so that a process's last records are in.
void tree_settle(struct job *job, uint64_t now_ns);
