// What the library around Capstone offers. It is loaded only when there is code to read.
#pragma once

#include "decode/instruction.h"

#define SPELLER_PATH "$ORIGIN/../lib/sonde/libsonde-capstone.so"
#define SPELLER_SYMBOL "sonde_spell_x86_64"

// Fills in the size, mnemonic and operands of the instruction at `instruction->address`. False if the bytes
// start none that Capstone knows.
bool sonde_spell_x86_64(const uint8_t *bytes, size_t size, struct instruction *instruction);
