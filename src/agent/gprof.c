// A program built with -p or -pg calls mcount or __fentry__ at the start of each function. We count the call
// and pass it on, so that gmon.out is as it would have been. That file would not do for us: it drops calls
// that race, leaves out libraries, repeats a parent's calls after a fork, and is overwritten by every rank.
#include "agent/call_counts.h"
#include "agent/lookup.h"

#include <stddef.h>

// For the trampolines. Both arguments are return addresses. Returns where to go on, or null.
void *mcount_note(uint64_t callee, uint64_t caller, bool is_fentry);

void *mcount_note(uint64_t callee, uint64_t caller, bool is_fentry)
{
    static void *_Atomic next[2];
    volatile uint64_t *counter =
        call_counter_find(callee, caller)
            ?: call_counter_make(callee, caller, (uint64_t[]){callee - 1, caller - 1}, 2);
    if (counter)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    return lookup_next(&next[is_fentry], is_fentry ? "__fentry__" : "mcount");
}
