// What the stack walker and the agent must know of aarch64.
#pragma once

#include <elf.h>

// DWARF's numbers.
enum {
    REGISTER_FP = 29,
    REGISTER_SPARE = REGISTER_FP, // frames are kept in no other
    REGISTER_LINK = 30,           // a call leaves its return address here
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
};

enum {
    MACHINE_ELF = EM_AARCH64,
    MACHINE_RED_ZONE_BYTES = 0,
    MACHINE_LINKS = 1, // a call pushes nothing, and a function keeps its return address where it likes

    MACHINE_RESTARTS_CALLS = 0, // see machine_restart_call
};

#define MACHINE_PERF_REGISTERS 0x1ffffffffULL
#define MACHINE_VDSO_PREFIX "__kernel_"
#define MACHINE_MCOUNT "_mcount"

// A saved return address, without its signature. Either key's is dropped, and an unsigned one stays as it is.
static inline uint64_t machine_code_address(uint64_t saved)
{
    register uint64_t link __asm__("x30") = saved;
    __asm__("hint 7" : "+r"(link)); // xpaclri, which older CPUs and assemblers know only by number
    return link;
}
