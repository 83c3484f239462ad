// What a loop's machine code does.
#pragma once

#include "analysis/decode/instruction.h"

enum dependence {
    DEPENDENCE_NONE,
    DEPENDENCE_REDUCTION,  // a sum, product or extreme
    DEPENDENCE_RECURRENCE, // a turn may need any other result of the one before
};

struct loop_shape {
    bool is_plain;  // it has no call or branch, and no instruction that could not be read
    bool is_scalar; // it has floating-point arithmetic, and none on vectors
    bool is_dense;  // each access is next to that of the turn before, or is the same
    bool strides;   // an access moves by a variable or by many cache lines, and uses only a part of one
    enum dependence dependence;
};

// Whether an instruction jumps back to the head of a loop with no other loop in it, and where that head is.
bool loop_ends_at(const instruction_list *code, size_t last, size_t *first);

// Both take a loop from its first instruction to its last, the jump.
struct loop_shape loop_shape_of(const struct instruction *first, const struct instruction *last);
bool loop_keeps_divisor(const struct instruction *first, const struct instruction *last,
                        const struct instruction *division);

// Whether code keeps its variables in its frame and leaves most registers unused, as at -O0.
bool code_looks_unoptimised(const instruction_list *code);
