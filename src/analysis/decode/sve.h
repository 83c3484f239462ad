// SVE instructions, which Capstone 4 lacks. Those that loops are made of get their names; the rest are "sve".
#pragma once

#include "analysis/decode/instruction.h"

// Fills in the mnemonic and the operands. False if the word is not one of SVE's.
bool sve_spell(uint32_t word, struct instruction *instruction);
