// The processes that outlive a job's command.
#pragma once

#include <stdint.h>

struct job;
struct live_process;

// Call it after each poll of a process, so that it can be told at the end whether it was still at work.
void survivors_watch(struct live_process *process, uint64_t now_ns);

// Stops following what is left of the job, with a note if that leaves work out. Returns how many live on.
uint32_t survivors_end(struct job *job, uint64_t end_ns);
