// Memory that no hook sees is charged to the stacks that ran while it grew, by their page faults.
#pragma once

#include "record/collect/memory/snapshot.h"

struct binaries;

struct touch {
    uint32_t stack;
    bool is_for_script; // a worker thread's, which has no line of the script that it works for
    double amount;
    double gained_bytes; // in a recent one: see struct touch_counts
};

// All zeros is a process that has touched nothing.
struct touches {
    VEC(struct touch) recent; // in faults, since the last touches_settle
    VEC(struct touch) layers; // in bytes, the oldest first
    double bytes;
    uint32_t script_stack; // where the script last waited
    bool are_counted;
};

void touches_free(struct touches *touches);
void touches_add(struct touches *touches, struct touch touch);

// At each poll. `stack` is where the script's first thread waits, or 0 if it runs.
void touches_place_workers(struct touches *touches, uint32_t stack);

// Blocks that were allocated at `stack` have gained so much since the last touches_settle. The faults for
// that are taken from the touches whose stacks have most in common with it.
void touches_discount(struct touches *touches, struct binaries *binaries, uint32_t stack, double bytes);

// There are now so many such bytes. A fall undoes the latest rises, so that noise in the figure moves
// nothing.
void touches_settle(struct touches *touches, double bytes, struct snapshot *snapshot);
