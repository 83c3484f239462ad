// A call that gives a device work: a kernel, a graph, a copy or a memset.
#pragma once

#include "job/probe/call_sites.h"

#include <stdatomic.h>

// One thread's launches that give the same work, of about the same size, from the same place. Those that are
// skipped are taken to be like those that are traced. It lasts as long as the process.
struct stratum {
    // The launching thread's.
    uint64_t key;
    struct stratum *next; // the one that followed it last time
    uint64_t samples;     // launches that were traced as a sample of it
    uint64_t unsampled;   // since the last of those
    uint64_t born_ns;     // when the last of the samples that every stratum gets was made
    uint64_t sampled_ns;  // when the last of all was
    uint32_t window;      // the last that had one
    uint64_t quickest_ns; // that a skipped call has taken
    const struct call_site *site;
    volatile uint64_t *counters; // of the calls

    // What its samples showed.
    _Atomic uint32_t operations; // for each launch; 0 until one is reported
    _Atomic uint64_t time_ns;    // the same
    _Atomic double variance;     // of that time as an estimate of the next launches' mean, in ns²
    atomic_bool communicates;    // so that its time depends on other ranks, and no sample can tell it
    struct deck *deck;
};

// What is remembered of a call until the work that it started is reported.
struct launch {
    uint32_t correlation;
    float cpu_us; // kept only for the log
    struct origin origin;
    uint64_t time_ns;        // 0 if it did not pass through a wrapper
    struct stratum *stratum; // or null
    uint64_t size;           // as in struct work_kind
    uint32_t window;         // if it is a sample of that; else 0
    uint32_t region;         // as in a tally
    bool is_launch;          // not a copy or a wait
    bool is_skipped;
    bool follows_change; // of pace, which dates any change in its time
};
