// AVX and AVX-512 instructions, read from their encoding alone. Capstone 4 lacks many of them, and one
// wrong length would garble all the code after it.
#pragma once

#include "analysis/decode/instruction.h"

// Fills in the size, and a plainer mnemonic and operands than Capstone's: arithmetic has its name and
// registers, and the rest only its width. False if the bytes do not start with such an instruction.
bool avx_spell(const uint8_t *bytes, size_t size, struct instruction *instruction);
