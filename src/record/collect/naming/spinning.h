// A thread that spins in a runtime waits, as one in MPI does. Its stack gets one more frame at the tip, such
// as
// "[waiting in OpenMP]", which so has all of that time as its own.
#pragma once

#include "record/collect/naming/binaries.h"

// What is known of a stack, on the way down from its root.
struct spinning {
    uint8_t inside;  // the runtime of the innermost frame that is not the system's
    uint8_t waiting; // the runtime in which it waits, or RUNTIME_NONE
};

// The runtime in which a thread at this address waits, if any. It reads files, and needs no lock.
enum runtime spinning_recognise(const struct job_binary *binary, uint64_t address,
                                const struct symbol_location *found);

struct spinning spinning_below(struct spinning above, const struct job_binary *binary,
                               const struct location *location);

uint32_t spinning_frame(struct profile *profile, enum runtime runtime);
