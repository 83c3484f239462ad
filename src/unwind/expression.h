// The DWARF expressions that unwind tables use: for linker stubs, signal frames and realigned stacks.
#pragma once

#include "unwind/memory.h"
#include "unwind/registers.h"

// `initial` is pushed first, unless it is null. False for an operation that is not known, such as a branch.
bool expression_evaluate(struct cursor code, struct memory *stack, const struct registers *registers,
                         const uint64_t *initial, uint64_t *result);
