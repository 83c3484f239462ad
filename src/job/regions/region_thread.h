// One thread's open calls, and the tree of its regions.
#pragma once

#include "job/regions/tree.h"

struct call {
    struct node *node;
    uint64_t start_ticks;
    uint32_t cpu_number;
};

struct region_thread {
    struct call *top, *last; // the innermost call, and the last that there is room for
    uint32_t region;         // the id of the innermost, which the agent and the collector read
    struct tree tree;

    struct call *calls;     // the first stands for no region
    struct node *outside;   // and this is its node
    size_t uncounted_calls; // that are open, but did not fit
    const struct node *cut; // was ended with a region around it, so its own end is no further mistake
    struct node **numbered; // a cache: see numbered.c
    struct meter *meter;    // or null
    struct region_thread *next, *next_ended;
};

// Null until the thread begins a region.
extern __thread struct region_thread *this_thread
    __attribute__((visibility("hidden"), tls_model("initial-exec")));

// Hooks into the ends of threads and into fork. False if it cannot.
bool threads_start(void);

// The calling thread's, which is made if need be. Null if there is no memory.
struct region_thread *thread_acquire(void);

// Every one that the process has had, by `next`.
const struct region_thread *threads_first(void);

// False if no further call fits.
bool thread_make_room(struct region_thread *thread);

void thread_note(struct region_thread *thread, enum region_mistake mistake, const struct name *name);

// Ends the open calls, as a mistake.
void thread_end_all(struct region_thread *thread);
