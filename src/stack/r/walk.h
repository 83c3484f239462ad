// The walker of R's calls, for struct interpreter_type.
#pragma once

#include "stack/r/state.h"

bool r_walk(struct script_walk *walk);
