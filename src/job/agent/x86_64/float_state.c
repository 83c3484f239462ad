#include "job/agent/float_state.h"

#include <xmmintrin.h>

// MXCSR has both the masks and the flags.
struct float_state float_state_hold(void)
{
    unsigned control = _mm_getcsr();
    if (~control & _MM_MASK_MASK)
        _mm_setcsr(control | _MM_MASK_MASK);
    return (struct float_state){control};
}

void float_state_restore(const struct float_state *state)
{
    _mm_setcsr((unsigned)state->control);
}
