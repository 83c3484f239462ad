// `kernel<<<...>>>()` calls a host function that has the kernel's name and its line, and that one a stub
// which the compiler wrote. Neither is where the kernel was launched.
#pragma once

#include "analysis/analysis.h"

// By function. The caller frees it.
bool *launch_stubs_find(const struct profile *profile);

bool stack_ends_in_launch_stub(const struct analysis *analysis, uint32_t stack);

// Its parent; but for a stub, what called the kernel.
uint32_t stack_caller(const struct analysis *analysis, uint32_t stack);
