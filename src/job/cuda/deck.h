// What a stratum's samples showed, and how far that can be trusted.
#pragma once

#include "job/cuda/launch.h"
#include "job/cuda/totals.h"

// The operations of a stratum's samples, which are dealt in turn.
struct deck {
    uint32_t window;
    uint64_t
        launched_ns; // tells its last launch from the next: CUPTI's numbers start again at each attachment
    uint32_t count, capacity, launches, next;
    uint64_t time_ns, launch_start_ns;
    double launch_ns, squares; // the time of its last launch, and the sum of the squares of such
    double change_ns;          // of its mean, since the earlier deck
    uint64_t dealt;            // launches
    struct history {
        double mean_ns; // of the earlier deck
        uint64_t dealt;
        double drift_ns, counted; // the error from all changes so far, and its greatest square
        bool is_dated; // the pace showed when the change since then came, so it was small before that
    } earlier;
    struct card {
        struct charge charge;
        uint64_t delay_ns; // after the start of its launch's first
        uint64_t size;     // of that launch
        bool is_first;
    } cards[];
};

// An operation of a sample. The first of a new window empties the deck.
void deck_add(const struct launch *launch, const struct charge *charge);

// Counts one more launch as dealt. Returns what it adds to the variance of the sum, over the square of its
// time.
double deck_next_doubt(const struct stratum *stratum);
