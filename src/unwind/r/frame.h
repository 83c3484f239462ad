// Turns a place in R's code into a frame. It is described to the collector when it is first met.
#pragma once

#include "unwind/r/code.h"
#include "unwind/r/state.h"

// Some code that is being evaluated, and whose it is.
struct r_task {
    enum r_owner owner;
    uint64_t key;         // of the owner
    uint64_t closure;     // the owner, if that is a function
    uint64_t parameters;  // the closure's
    uint64_t called_as;   // what the call has in the function's place
    uint64_t environment; // that the owner was defined in, or else that the code runs in
    struct r_code body;   // the owner's
    struct r_code root;
    bool is_guest; // see struct r_site
};

// A position in the task's root.
struct r_position {
    uint64_t expression;
    const struct r_code *compiled; // from that expression, or null
    uint64_t instruction;
    uint64_t reference; // a source reference, or anything else
    bool is_in_builtin;
};

// Whether positions in it could lead to lines. They cannot in a package, unless it kept its sources.
bool r_frame_has_lines(const struct r_state *state, const struct r_task *task);

// 0 if the position is not in the task's root. A null one gives the owner alone.
uint64_t r_frame_at(const struct r_state *state, const struct r_task *task,
                    const struct r_position *position);

// A frame with no code behind it: a SCRIPT_REMARK or a SCRIPT_PRIMITIVE.
uint64_t r_frame_named(struct script_walk *walk, const char *name, enum script_flag flag);
