// Some kernels raise a CPU timer's signal from the tick itself, even inside a system call.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether this one does.
bool timers_intrude(void);

// As far as the kernel's release and machine tell, which are those of uname.
bool timers_intrude_on(const char *release, const char *machine);

// The scheduler's.
uint64_t timers_tick_ns(void);
