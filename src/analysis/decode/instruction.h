// Turns machine code into instructions, and says what work each does.
#pragma once

#include "core/error.h"
#include "core/vec.h"

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

enum arithmetic {
    ARITHMETIC_NONE, // moves, shuffles, conversions, integers and all else
    ARITHMETIC_SCALAR,
    ARITHMETIC_VECTOR,
};

struct instruction {
    uint64_t address;
    uint32_t size;
    uint32_t machine;           // as in an ELF header
    enum arithmetic arithmetic; // of floating point
    uint32_t element_bits;      // of that arithmetic: 16, 32, 64 or 80
    uint32_t register_bits;     // of the widest vector register that it names; 0 if none, or SVE's
    bool divides;               // or takes a square root; integers too
    bool uses_memory;           // through an operand
    uint64_t jump_target;       // of a direct jump; else 0
    char mnemonic[32], operands[160];
};

// Whether a mnemonic begins with any of these, which end in a null.
bool instruction_is_one_of(const char *text, const char *const *starts);

typedef VEC(struct instruction) instruction_list;

// Appends the instructions of `size` bytes that were at `address`. What cannot be read is
// called "(bad)". `machine` is as in an ELF header. The first call loads the disassembler, in a few
// milliseconds.
struct error *instructions_decode(uint32_t machine, uint64_t address, const void *bytes, size_t size,
                                  instruction_list *instructions);
