// What an instruction does to registers and memory, in terms that suit every machine.
#pragma once

#include "analysis/decode/instruction.h"

// Registers are numbered from 1: the general ones, and then the vectors.
enum { FIRST_VECTOR = 33, REGISTERS = FIRST_VECTOR + 32 };

struct operand {
    unsigned base, index; // a plain register is a base
    long scale, number;   // the number is an immediate or a displacement
    unsigned bytes;       // of memory; 0 for any other operand
};

struct operation {
    unsigned targets[2];   // the registers that it writes, but for `stepped`; or 0
    unsigned stepped;      // a general register to which it only adds, or 0
    struct operand step;   // what it adds
    uint32_t vectors_read; // a bit for each whose value it needs
    struct operand memory; // with no bytes if it touches none
    struct operand source; // the last operand: what a move copies, or a division divides by
    bool stores, loads;
    bool copies;      // the targets get a register or memory as it is
    bool accumulates; // it adds to its target, or takes an extreme
    bool calls;
    bool is_odd; // a jump, x87, or an instruction that could not be read
};

struct operation x86_operation(const struct instruction *instruction);
struct operation arm_operation(const struct instruction *instruction);

// Whether it touches a variable in the frame, or a register that unoptimised code leaves alone.
enum register_use { USE_OTHER, USE_FRAME, USE_SPARE };
enum register_use x86_register_use(const struct instruction *instruction);
enum register_use arm_register_use(const struct instruction *instruction);
