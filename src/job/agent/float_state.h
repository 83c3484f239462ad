// The job may trap on floating-point exceptions, or read their flags. Code that computes with floats outside
// a signal handler must leave both as they were:
//
//   AUTO(float_state_restore) struct float_state floats = float_state_hold();
#pragma once

#include <stdint.h>

struct float_state {
    uint64_t control, status;
};

// Nothing traps until the state is restored.
struct float_state float_state_hold(void);
void float_state_restore(const struct float_state *state);
