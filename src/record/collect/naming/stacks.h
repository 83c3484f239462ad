// Turns the frames that a walker found into a stack of the profile.
//
// It never reads a file. A stack with code that has no name yet gets a provisional id, and the binaries'
// worker names it. Such an id is no row of the profile: only a recording may be given it.
#pragma once

#include "record/collect/naming/space.h"
#include "record/collect/naming/spinning.h"

struct stack_step {
    uint64_t frame;
    uint32_t stack, depth;
    bool is_closed; // its last frame stands for all below it, as an MPI call does
    struct spinning spinning;
};

// A thread's previous stack, root first. Most of the next one is the same, and need not be looked up.
struct stack_memo {
    uint32_t generation; // of the space
    VEC(struct stack_step) steps;
};

void stack_memo_free(struct stack_memo *memo);

// `frames` are as in struct trace, but may be anything.
uint32_t stacks_define(struct space *space, struct stack_memo *memo, const uint64_t *frames, size_t count);

// Whether the worker has yet to name it.
bool stacks_is_pending(const struct binaries *binaries, uint32_t stack);

// The row for any id. If it is pending, then code that has no name yet goes by that of its binary.
uint32_t stacks_row(struct binaries *binaries, uint32_t stack);

void stacks_free(struct pending_stacks **pending);
