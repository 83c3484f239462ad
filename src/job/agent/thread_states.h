// The memory of the threads' states, each with its signal stack. It is used again, and never unmapped.
#pragma once

#include "job/agent/thread.h"

// Null if another would take too much of a limit of the job's, which the collector is told.
struct thread *thread_states_acquire(void);
void thread_states_release(struct thread *thread);

// How many there are, which is about the most threads that the process has had at once.
uint64_t thread_states_count(void);
