// What the library around Capstone offers. It is loaded only when there is code to read.
#pragma once

#include "analysis/decode/instruction.h"

#define SPELLER_PATH "$ORIGIN/../lib/sonde/libsonde-capstone.so"
#define SPELLER_SYMBOL "sonde_spell"

// Fills in the size, mnemonic and operands of an instruction that has its address and machine. False if the
// bytes start none that Capstone knows.
bool sonde_spell(const uint8_t *bytes, size_t size, struct instruction *instruction);
