// The agent's list of the program and its libraries, which a signal handler can use. The collector is told
// of each change.
#pragma once

#include "channel/writer.h"
#include "unwind/walk.h"

// Lists those that the program started with. They are never unloaded.
void modules_start(struct channel_writer *writer);

void modules_after_fork(void);

// The library with code at `address` is about to run its constructors. The loader's lock is held.
void modules_initialising(uint64_t address);

// For those that the program started with and that did not announce themselves, as under gprof's hook.
void modules_initialise_rest(void);

bool modules_hold(uint64_t pc);

// For struct walker. It looks for new libraries, now and then, when it meets code that it does not know.
bool modules_find_tables(void *unused, uint64_t pc, struct unwind_tables *tables);

extern struct rule_cache modules_rule_cache;
