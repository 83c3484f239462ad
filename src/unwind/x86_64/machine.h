// What the stack walker and the agent must know of x86-64.
#pragma once

#include <elf.h>

// DWARF's numbers.
enum {
    REGISTER_SPARE = 3, // rbx: the loader's trampolines, and much assembly code, keep their frame in it
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_LINK = REGISTER_PC, // there is none
    REGISTER_COUNT = 17,
};

enum {
    MACHINE_ELF = EM_X86_64,
    MACHINE_RED_ZONE_BYTES = 128,
    MACHINE_LINKS = 0, // a call pushes its return address

    MACHINE_RESTARTS_CALLS = 1, // see machine_restart_call
};

#define MACHINE_PERF_REGISTERS 0xff01ffULL // all but the flags and the segments
#define MACHINE_VDSO_PREFIX "__vdso_"
#define MACHINE_MCOUNT "mcount"

static inline uint64_t machine_code_address(uint64_t saved)
{
    return saved;
}
