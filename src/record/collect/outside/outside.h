// Samples the threads that no agent does: all those of a static program, of a container or of a process that
// sonde has attached to, and those that were started behind an agent's back.
#pragma once

#include <stdbool.h>

struct collector;
struct live_process;
struct live_thread;

// Gets ready to walk the stacks of a process that has no agent. Call it at each poll, before its threads.
void outside_prepare(struct live_process *process);

// Starts and stops sampling the process's threads, as they need. Call it at each poll, after them.
void outside_watch(struct live_process *process);

// For a thread that ends.
void outside_forget(struct live_thread *thread);

// A descriptor that is readable when there is something to drain; or -1.
int outside_descriptor(const struct collector *collector);

// Hands what has been taken to samples_add.
void outside_drain(struct collector *collector);

void outside_free(struct collector *collector);
