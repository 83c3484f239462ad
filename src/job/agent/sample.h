#pragma once

#include "job/agent/thread.h"
#include "unwind/registers.h"

// Walks the calling thread's stack into its trace.
void sample_walk(struct thread *thread, struct registers *registers, bool skips_primitives);

// The same, without the frames of scripts.
void sample_walk_native(struct thread *thread, struct registers *registers, bool keeps_pointers);

// Calls the function as a sample is taken: with the thread held, every signal blocked, and on our own stack,
// since the job's may have little room. It does nothing in a thread that is not sampled, or is held already.
void sample_call_aside(void (*function)(void *), void *argument);

// Runs in our signal handler, with every signal blocked.
void sample_take(struct thread *thread, const siginfo_t *info, ucontext_t *context);

// See charged_counter in struct probe_api.
extern __thread volatile uint64_t *volatile sample_charged_counter;
