// Code that is generated in the process: its unwind tables for the walker, and its names for the collector.
// Only objects that a stack has met are sent.
#pragma once

#include "job/agent/thread.h"

#include <link.h>

// Looks in a library that has been loaded for a list of such code. The loader's list is still.
void generated_notice(const struct link_map *link);

void generated_after_fork(void);

// The caller holds the thread, for these two. `frames` are about to be sent to the collector.
void generated_before_walk(struct thread *thread);
void generated_report(struct thread *thread, const uint64_t *frames, uint32_t count);

// As modules_find_tables, for an address outside all modules.
bool generated_find_tables(uint64_t pc, struct unwind_tables *tables);
