// The instruction sets that can be read, whichever this machine has. Private to this folder.
#pragma once

#include "analysis/decode/instruction.h"

// Each reads one instruction, of at least a byte and at most `size`.
struct instruction x86_decode(uint64_t address, const uint8_t *bytes, size_t size);
struct instruction arm_decode(uint64_t address, const uint8_t *bytes, size_t size);

// As sonde_spell.
bool capstone_spell(const uint8_t *bytes, size_t size, struct instruction *instruction);
