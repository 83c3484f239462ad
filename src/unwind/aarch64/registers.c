#include "unwind/registers.h"

#include "base/syscall.h"

#include <linux/prctl.h>
#include <signal.h>

void registers_from_signal(struct registers *registers, const ucontext_t *context)
{
    for (int i = 0; i <= REGISTER_LINK; i++)
        registers->value[i] = context->uc_mcontext.regs[i];
    registers->value[REGISTER_SP] = context->uc_mcontext.sp;
    registers->value[REGISTER_PC] = context->uc_mcontext.pc;
    registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
}

// The order of asm/perf_regs.h is ours.
void registers_from_perf(struct registers *registers, const uint64_t *words)
{
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->value[i] = words[i];
    registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
}

bool registers_from_signal_frame(struct registers *registers, struct memory *stack)
{
    uint64_t saved =
        registers->value[REGISTER_SP] + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
    return memory_read(stack, saved, registers->value, sizeof registers->value); // they are in our order
}

// VG is the length of an SVE vector, in words. The collector's is the job's, unless the job has changed it.
bool register_constant(uint64_t number, uint64_t *value)
{
    enum { REGISTER_VG = 46 };
    long setting = number == REGISTER_VG ? SYSCALL(prctl, PR_SVE_GET_VL) : -1;
    *value = (uint64_t)(setting & PR_SVE_VL_LEN_MASK) / sizeof(uint64_t);
    return setting > 0;
}
