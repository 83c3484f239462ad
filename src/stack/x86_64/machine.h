// What the stack walker must know of x86-64.
#pragma once

#include <elf.h>

// DWARF's numbers.
enum {
    REGISTER_SPARE = 3, // rbx: the loader's trampolines, and much assembly code, keep their frame in it
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17,
};

enum {
    MACHINE_ELF = EM_X86_64,
    MACHINE_RED_ZONE_BYTES = 128,
};
