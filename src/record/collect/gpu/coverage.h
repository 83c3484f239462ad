// The time that a set of intervals covers. They may overlap and come in any order, and are forgotten as the
// time that they lie in is settled, so memory does not grow with their number.
#pragma once

#include "core/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct interval {
    uint64_t start_ns, end_ns;
};

struct stretch {
    uint64_t start_ns, end_ns;
    uint64_t covered_ns;
    uint64_t told_ns; // how much of that the caller has been given
};

// It starts as all zeros.
struct coverage {
    uint64_t first_ns, last_ns; // that are covered; 0 if nothing is
    VEC(struct interval) open;  // not yet settled
    bool is_untidy;             // `open` is not in order, or has overlaps
    VEC(struct stretch) settled;
    size_t first_untold;
};

void coverage_add(struct coverage *coverage, struct interval interval);

// Only for a moment that is not settled.
bool coverage_holds(struct coverage *coverage, uint64_t time_ns);

// Settles the time before `until_ns`, in stretches no longer than `width_ns`. What comes for that time later
// is taken not to overlap what was there, as far as each stretch has room.
void coverage_settle(struct coverage *coverage, uint64_t until_ns, uint64_t width_ns);

// Gives the next stretch that is new, or has more covered than was told, with only the news in `covered_ns`.
bool coverage_next_news(struct coverage *coverage, struct stretch *news);

void coverage_free(struct coverage *coverage);
