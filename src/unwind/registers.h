#pragma once

#include "machine.h"
#include "unwind/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct registers {
    uint64_t value[REGISTER_COUNT];
    uint64_t known; // a bit for each
};

#define REGISTER_BIT(number) (1ULL << (number))

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && (registers->known & REGISTER_BIT(number));
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= REGISTER_BIT(number);
}

void registers_from_signal(struct registers *registers, const ucontext_t *context);

// From a perf sample of MACHINE_PERF_REGISTERS, which has one word for each register.
void registers_from_perf(struct registers *registers, const uint64_t *words);

// From the frame that the kernel left at the stack pointer, for RULE_SIGNAL.
bool registers_from_signal_frame(struct registers *registers, struct memory *stack);

// A register that the tables may name, and that is the same in every frame.
bool register_constant(uint64_t number, uint64_t *value);

// Those that a walk needs, as they will be in the caller when this returns.
void registers_capture(struct registers *registers);
