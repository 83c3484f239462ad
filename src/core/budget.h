// Keeps some repeated work to a small part of the time. Each use is timed, and the time that passes pays for
// it.
#pragma once

#include <stdint.h>

// Work gets one part in this of the time.
enum { BUDGET_SHARE = 200 };

// It starts as zeros. The caller's `now_ns` may be of any clock that does not go back.
struct budget {
    uint64_t paid_until_ns;
    uint64_t cost_ns, earlier_cost_ns; // of the last two uses
    uint64_t cpu_before_ns;
};

// Around each use. Its cost is the CPU time of the calling thread.
void budget_begin(struct budget *budget);
void budget_end(struct budget *budget, uint64_t now_ns);

// Adds to the debt of the last use.
void budget_charge(struct budget *budget, uint64_t cost_ns);

// The CPU time that is spent and not yet paid for.
uint64_t budget_debt_ns(const struct budget *budget, uint64_t now_ns);

// The time that pays for a usual use. That is the cheaper of the last two, since one that was slow by chance
// must not leave the job unwatched.
uint64_t budget_pause_ns(const struct budget *budget);
