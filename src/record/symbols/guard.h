// Mapped files can be cut short or overwritten under us, and the fault must not end the collector.
#pragma once

#include <stdbool.h>

// Takes over SIGBUS and SIGSEGV, and unblocks them in the calling thread. Each thread's first guard_run does
// so.
void guard_install(void);

// Calls `read`. False if it was abandoned at a SIGBUS or SIGSEGV; what it was changing is then in no state
// to be used. Faults at other times take their usual course. Calls do not nest.
// `mend`, unless null, gets the address of a SIGSEGV first. If it returns true, the read is tried again.
bool guard_run(void (*read)(void *), bool (*mend)(void *, const void *address), void *context);
