#include "unwind/registers.h"

static inline void from_saved(struct registers *registers, const greg_t *saved)
{
    static const uint8_t places[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
#pragma GCC unroll 17
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->value[i] = (uint64_t)saved[places[i]];
    registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
}

EACH_SAMPLE void registers_from_signal(struct registers *registers, const ucontext_t *context)
{
    from_saved(registers, context->uc_mcontext.gregs);
}

// The order is that of asm/perf_regs.h.
void registers_from_perf(struct registers *registers, const uint64_t *words)
{
    static const uint8_t numbers[REGISTER_COUNT] = {0, 3, 2,  1,  4,  5,  6,  7, REGISTER_PC,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->value[numbers[i]] = words[i];
    registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
}

// The context follows the handler's return address (struct rt_sigframe in Linux's asm/sigframe.h).
bool registers_from_signal_frame(struct registers *registers, struct memory *stack)
{
    greg_t saved[REG_RIP + 1];
    uint64_t address = registers->value[REGISTER_SP] + offsetof(ucontext_t, uc_mcontext.gregs);
    if (!memory_read(stack, address, saved, sizeof saved))
        return false;
    from_saved(registers, saved);
    return true;
}

bool register_constant(uint64_t number, uint64_t *value)
{
    (void)number;
    *value = 0;
    return false;
}
