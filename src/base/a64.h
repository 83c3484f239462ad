// The few aarch64 instructions by which code finds other code and its data. Any host may have to read them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { A64_BYTES = 4 };

static inline uint32_t a64_field(uint32_t word, unsigned lowest, unsigned bits)
{
    return word >> lowest & ((1U << bits) - 1);
}

static inline int64_t a64_signed(uint32_t field, unsigned bits)
{
    return (int64_t)((uint64_t)field << (64 - bits)) >> (64 - bits);
}

// The register that most instructions write, and the first that they read.
static inline unsigned a64_destination(uint32_t word)
{
    return a64_field(word, 0, 5);
}

static inline unsigned a64_source(uint32_t word)
{
    return a64_field(word, 5, 5);
}

// nop, and those that run as one on an older CPU: bti, and the signing and checking of pointers.
static inline bool a64_is_hint(uint32_t word)
{
    return (word & 0xfffff01f) == 0xd503201f;
}

static inline bool a64_is_jump(uint32_t word)
{
    return word >> 26 == 0x05;
}

static inline bool a64_is_indirect_jump(uint32_t word)
{
    return (word & 0xfffffc1f) == 0xd61f0000; // br
}

static inline bool a64_is_call(uint32_t word)
{
    return word >> 26 == 0x25;
}

// Of either of those two.
static inline uint64_t a64_target(uint32_t word, uint64_t address)
{
    return address + (uint64_t)(a64_signed(a64_field(word, 0, 26), 26) * A64_BYTES);
}

// blr, with or without a check of the pointer's signature.
static inline bool a64_is_indirect_call(uint32_t word)
{
    return (word & 0xfefff000) == 0xd63f0000;
}

static inline bool a64_is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

// What an adrp computes. Its pages have 4 KB, whatever the kernel's have.
static inline uint64_t a64_page(uint32_t word, uint64_t address)
{
    int64_t pages = a64_signed(a64_field(word, 5, 19) << 2 | a64_field(word, 29, 2), 21);
    return (address & ~0xfffULL) + (uint64_t)(pages * 0x1000);
}

// `ldr xD, [xS, #offset]`
static inline bool a64_is_load(uint32_t word, uint64_t *offset)
{
    *offset = a64_field(word, 10, 12) * sizeof(uint64_t);
    return word >> 22 == 0x3e5;
}

// `add xD, xS, #offset`
static inline bool a64_is_addition(uint32_t word, uint64_t *offset)
{
    *offset = a64_field(word, 10, 12);
    return word >> 22 == 0x244;
}

// The GOT slot that a linker's stub jumps through, or 0. `first` is at `address`, after any bti.
static inline uint64_t a64_stub_slot(uint32_t first, uint32_t second, uint64_t address)
{
    enum { FIRST_SCRATCH = 16 };
    uint64_t offset;
    bool is_stub = a64_is_adrp(first) && a64_destination(first) == FIRST_SCRATCH &&
                   a64_is_load(second, &offset) && a64_source(second) == FIRST_SCRATCH;
    return is_stub ? a64_page(first, address) + offset : 0;
}
