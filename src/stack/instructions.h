// What can be learnt from machine code when the unwind tables do not help. Each architecture has its own.
#pragma once

#include "stack/memory.h"

// Whether a call ends at `address`. `target` gets where it leads, through any linker stub; 0 if unknown.
bool instructions_follow_call(struct memory *memory, uint64_t address, uint64_t *target);

// At least how far the function at `start` moves the stack pointer below its frame pointer.
uint64_t instructions_frame_bytes(struct memory *memory, uint64_t start);
