// Runs DWARF call-frame instructions, to learn where a function keeps its caller's registers.
// The CFA is the stack pointer as it was before the call.
#pragma once

#include "unwind/eh_frame.h"
#include "unwind/registers.h"

enum cfi_place {
    PLACE_UNCHANGED,
    PLACE_UNDEFINED,
    PLACE_AT_OFFSET, // from the CFA
    PLACE_IS_OFFSET,
    PLACE_IN_REGISTER, // `number`; for the CFA, plus the offset
    PLACE_AT_EXPRESSION,
    PLACE_IS_EXPRESSION,
};

struct cfi_rule {
    uint64_t operand; // the offset, or the expression's address
    uint32_t number;  // the register, or the expression's size
    uint32_t place;
};

struct cfi_row {
    struct cfi_rule cfa;
    struct cfi_rule registers[REGISTER_COUNT];
    struct address_range code; // for which it holds
};

// False if the instructions are damaged or not understood.
bool cfi_row_at(struct memory *tables, const struct unwind_entry *entry, uint64_t pc, struct cfi_row *row);

// Turns a function's registers into its caller's. False, with no change, if the CFA or the return address
// cannot be had.
bool cfi_apply(struct memory *tables, struct memory *stack, const struct unwind_entry *entry,
               const struct cfi_row *row, struct registers *registers);
