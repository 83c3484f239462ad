// Vectorised code runs in R's own library too, where it must be told from the interpreter.
#pragma once

#include "unwind/r/state.h"

// Pushes a frame such as `sum` or `*`, if the innermost activation has that at work on a long vector.
void r_primitive_push(const struct r_state *state, const struct r_activation *activation);
