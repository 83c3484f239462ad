// What can be learnt from machine code when the unwind tables do not help. Each architecture has its own.
#pragma once

#include "unwind/rule.h"

// Whether a call ends at `address`. `target` gets where it leads, through any linker stub; 0 if unknown.
bool instructions_follow_call(struct memory *memory, uint64_t address, uint64_t *target);

// RULE_LINKED or RULE_SIGNAL, for the stubs and the trampoline that have no tables; otherwise RULE_NONE.
enum rule_kind instructions_rule(struct memory *memory, uint64_t address);

// The tables' `rule` for an instruction of `function`, or a truer one if it is in a prologue or an epilogue.
struct rule instructions_amend_rule(struct memory *memory, uint64_t address, struct address_range function,
                                    struct rule rule);

// Only on aarch64: the instruction at `address`, or 0.
uint32_t instructions_word_at(struct memory *memory, uint64_t address);

// Only on x86-64: at least how far the function at `start` moves the stack pointer below its frame pointer.
uint64_t instructions_frame_bytes(struct memory *memory, uint64_t start);

// Whether the bytes that end at `address` are a call to a fixed `target`.
bool instructions_direct_call(struct memory *memory, uint64_t address, uint64_t *target);

// The addresses of the variables that a copy of the code at `start` loads or takes the address of, and
// perhaps some others. Returns how many.
size_t instructions_variables(struct memory *memory, struct cursor code, uint64_t start, uint64_t *variables,
                              size_t capacity);
