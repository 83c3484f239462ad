// The search of a stack for the caller of a frame that the tables cannot step out of. Private to the walker.
//
// Stacks are full of stale return addresses, so a word is believed only if it follows a call that could have
// led here, and the walk from it reaches the thread's start. Each architecture knows where to look.
#pragma once

#include "unwind/step.h"

enum {
    SEARCH_MAX_TRIALS = 8,
    SEARCH_NEAR_WORDS = 48,  // saved registers and a few variables
    SEARCH_FAR_WORDS = 8192, // arrays whose size the function works out as it runs
    SEARCH_MAX_FRAME_BYTES = 1 << 20,
};

struct search {
    struct walk *walk;
    uint64_t function; // its start, if the tables have it
    unsigned trials;
    struct memory code;
};

// Each architecture's own. True if it has moved the walk on to the caller.
bool search_for_caller(struct search *search);

// Whether `pc` is in a module or in generated code, just after a call. `target` is as for
// instructions_follow_call.
bool search_is_return(struct search *search, uint64_t pc, uint64_t *target);

bool search_could_lead_here(struct search *search, uint64_t target);

// Moves the walk on to these registers, if it reaches the thread's start from them.
bool search_try(struct search *search, const struct registers *caller);
