// Finds where the job called the driver from, in a small part of the time that a walk of its stack takes.
#pragma once

#include "job/cuda/map.h"

struct site {
    uint32_t frame_count;
    bool has_script;
    uint64_t frames[]; // as in struct trace
};

// Where one call came from.
struct origin {
    const struct site *site; // lasts as long as the process; null if unknown
    uint32_t family;         // the same for calls with one native stack, whichever script line made them
    bool is_guess;           // the site is only the latest that was seen in the family
    bool is_launch;          // not a copy or a wait
    uint32_t region;         // as in a tally
};

// One thread's. It starts as all zeros.
struct site_finder {
    struct map paths;
    int64_t credit_ns; // that may be spent on walks
    uint64_t credited_at_ns;
    uint32_t mean_skip, to_skip;
};

struct origin sites_find(struct site_finder *finder);
