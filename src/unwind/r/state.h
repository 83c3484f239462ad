// The state of R's evaluator: its chain of contexts, and the variables that say what it is running.
#pragma once

#include "unwind/r/object.h"

// What `detect` finds. Those named for one of R's variables are its address.
enum r_fact {
    R_FACT_CONTEXT,
    R_FACT_REFERENCE,
    R_FACT_PROTECTED,
    R_FACT_PROTECTED_COUNT,
    R_FACT_NODE_STACK_TOP,
    R_FACT_NODE_STACK_END,
    R_FACT_PRIMITIVES,
    R_FACT_GLOBAL_ENVIRONMENT,
    R_FACT_BASE_NAMESPACE,
    R_FACT_BEGIN_START, // the code that opens a context
    R_FACT_BEGIN_END,
    R_FACT_COLLECTOR_START, // the garbage collector's code
    R_FACT_COLLECTOR_END,
    R_FACTS
};

// What the evaluator is doing now, or was doing when it opened a context.
struct r_moment {
    uint64_t byte_code;       // the innermost that is running, perhaps far out; or 0
    uint64_t counter_address; // where its program counter is, on the native stack
    uint64_t instruction;     // the index of the running one, where R has saved it; or 0
    uint64_t promises;        // the list of the lazy arguments that are being evaluated
    uint64_t reference;       // the source reference in effect, if it is one
    uint64_t call;            // for which the context was opened, or 0
    uint64_t protected_count;
};

enum r_context_flag { R_CONTEXT_FUNCTION = 4, R_CONTEXT_BUILTIN = 64 };

struct r_context {
    uint64_t next, flags;
    uint64_t function, arguments, environment;
    struct r_moment opened;
    bool is_on_node_stack; // as are those of calls within byte code from R 4.4 on; others are on the native
                           // one
};

// A context of a function, of `eval` or of the top level, with what has happened in it since.
struct r_activation {
    struct r_context context;
    struct r_moment until;
    uint64_t inner_call; // of the next function inwards, or 0
};

// One look at the evaluator.
struct r_state {
    struct script_walk *walk;
    const struct r_layout *layout;
    struct extent node_stack;
    uint64_t context; // the innermost
    uint64_t protected_objects, global_environment, base_namespace;
    struct r_moment now;
};

void r_detect(struct exported exported, struct interpreter *interpreter);

// False if R has not started, or its contexts are of no known layout.
bool r_state_read(struct script_walk *walk, struct r_state *state);

bool r_context_read(const struct r_state *state, uint64_t address, struct r_context *context);

// A word that the next walk will read too; 0 if it cannot be read.
uint64_t r_word(struct script_walk *walk, uint64_t address);

// The last objects that were protected from the collector in an activation, oldest first. Returns how many.
size_t r_protected_read(const struct r_state *state, const struct r_activation *activation, uint64_t *objects,
                        size_t most);

// Whether its `until.byte_code` was entered in the activation itself.
static inline bool r_runs_byte_code(const struct r_activation *activation)
{
    const struct r_context *context = &activation->context;
    return activation->until.byte_code && (context->is_on_node_stack || activation->until.counter_address !=
                                                                            context->opened.counter_address);
}

// The index of the running instruction among those at `instructions`. It may be past their end, since the
// counter lags behind a call or a return by a few machine instructions.
uint64_t r_instruction(struct script_walk *walk, const struct r_moment *moment, uint64_t instructions);
