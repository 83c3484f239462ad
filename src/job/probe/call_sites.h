// Where the job called from, in a small part of the time that a walk of its stack takes. A probe that wants
// the whole stack uses call_site_find. One that cannot afford a load for each frame wants only the nearest
// caller, and uses the rest. All need `probe_agent`.
#pragma once

#include "frame_link.h"
#include "job/probe/map.h"
#include "unwind/rule.h"

#include <stdbool.h>

// Equal stacks have one of these, which lasts as long as the process.
struct call_site {
    uint32_t frame_count;
    bool has_script;
    uint64_t frames[]; // as in struct trace
};

// Where one call came from.
struct origin {
    const struct call_site *site; // null if unknown
    uint32_t family;              // the same for calls that only a walk can tell apart
    bool is_guess;                // the site is only the latest that was seen in the family
};

// One thread's. It starts as all zeros.
struct call_site_finder {
    struct map paths, families;
    int64_t credit_ns; // that may be spent on walks
    uint64_t credited_at_ns;
    uint32_t mean_skip, to_skip;
    bool is_eager; // the next call counts as several towards a walk
};

// For a new stack it calls malloc, and takes a lock that a fork does not free.
struct origin call_site_find(struct call_site_finder *finder);

// The innermost script frame that can have a line, as in struct trace; or else `otherwise`.
uint64_t call_site_script_frame(uint64_t otherwise);

// One of the calling thread's callers, as its callee will return to it.
struct caller_frame {
    uint64_t return_address, stack_pointer, frame_pointer;
};

static inline struct caller_frame caller_frame_of(const struct frame_link *callee)
{
    return (struct caller_frame){callee->return_address, (uint64_t)frame_link_stack(callee),
                                 callee->caller_frame};
}

static inline bool caller_frame_can_step(struct rule rule)
{
    return rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP;
}

// On to its own caller, by such a rule from `rule_at` for the byte before its return address.
static inline void caller_frame_step(struct caller_frame *frame, struct rule rule)
{
    uint64_t base = rule.kind == RULE_FROM_SP ? frame->stack_pointer : frame->frame_pointer;
    const uint64_t *anchor = (const uint64_t *)(base + (uint64_t)rule.offset);
    frame->return_address = machine_code_address(anchor[-1]);
    frame->stack_pointer = (uint64_t)anchor + rule_rise_bytes(rule);
    if (rule.fp_slot)
        frame->frame_pointer = anchor[-rule.fp_slot];
}
