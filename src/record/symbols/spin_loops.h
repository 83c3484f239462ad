// Tells by its machine code whether a thread waits in a loop, for libraries whose functions have no names.
//
// Such a loop has a *hint*, an instruction that only lets time pass. The code is not decoded, so other bytes
// can look like one. Ask only about libraries that are known to spin.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPIN_LOOP_MOST_BYTES = 64 };

struct machine_code {
    uint32_t machine; // as in an ELF header
    const uint8_t *bytes;
    size_t size;
};

// Whether the instruction at this offset is in a short loop that waits.
bool spin_loop_is_around(struct machine_code code, size_t offset);

// Whether a hint is anywhere in the code.
bool spin_hint_is_in(struct machine_code code);
