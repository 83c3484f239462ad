// A set of counters, open on the thread that reads it.
//
// The program may close any descriptor, and then open a file that takes its number. So the events are held by
// their mappings, and where the CPU's registers can be read no descriptor is kept. Otherwise one is, far from
// the numbers that `open` gives out, and before each use it must prove to be the same event.
#pragma once

#include "hardware/counters/set.h"
#include "hardware/counters/usage.h"

// The group on one PMU.
struct bank {
    const volatile struct perf_event_mmap_page *pages[SET_MAX_EVENTS];
    bool reads_registers;
    int leader; // or -1
    uint64_t leader_id;
};

struct gauge {
    const struct counter_set *set; // null while it is closed
    struct bank banks[MOST_CORE_KINDS];
    struct thread_usage usage;
    bool *is_home; // in a page that any kind of fork wipes, as it drops the events' pages; or null
};

enum counter_problem gauge_open(struct gauge *gauge, const struct counter_set *set);
void gauge_close(struct gauge *gauge);

// In the child of a fork, which has the descriptors but not the mappings.
void gauge_abandon(struct gauge *gauge);

// False if the program has closed the descriptor, or this is a child that fork's handlers did not see.
bool gauge_read(struct gauge *gauge, struct set_reading *reading);

// Whether it needs no system call.
bool gauge_reads_registers(const struct gauge *gauge);
