// Finds Python and R in a process that has no agent to report them.
#pragma once

struct live_process;

// Looks through the binaries that are known to be loaded. It costs little if those have not changed.
void interpreters_find(struct live_process *process);
