#include "job/agent/float_state.h"

// The bits of FPCR that enable traps: IOE, DZE, OFE, UFE, IXE and IDE in the Arm Architecture Reference
// Manual.
#define TRAPS 0x9f00ULL

struct float_state float_state_hold(void)
{
    struct float_state state;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(state.control), "=r"(state.status));
    if (state.control & TRAPS)
        __asm__ volatile("msr fpcr, %0" : : "r"(state.control & ~TRAPS));
    return state;
}

void float_state_restore(const struct float_state *state)
{
    __asm__ volatile("msr fpsr, %0" : : "r"(state->status));
    if (state->control & TRAPS)
        __asm__ volatile("msr fpcr, %0" : : "r"(state->control));
}
