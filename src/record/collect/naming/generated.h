// Code that a process has generated. Each object of a JIT list, and each name in a perf map, is a binary with
// mappings in the space. An agent sends what its stacks meet. For a walk from outside we read the same
// ourselves.
#pragma once

#include "record/collect/naming/space.h"

struct live_process;

void generated_on_record(struct live_process *process, const struct record *record);

// Before each walk from outside.
void generated_refresh(struct space *space);

// For an address that no mapping has. Whether one has been added.
bool generated_seek(struct space *space, uint64_t address);

// A walk from outside has met unknown code in a process that has no agent. The first time, the space awaits
// what its files tell.
void generated_expect(struct space *space);

// For the child of a fork.
void generated_copy(struct space *space, const struct space *parent);

void generated_free(struct generated **generated);
