// The walker of R's calls, for struct interpreter_type.
#pragma once

#include "unwind/r/state.h"

bool r_walk(struct script_walk *walk);
