// What the probe keeps for the whole process. Anyone may read it at any time, in a signal handler too.
#pragma once

#include "base/compiler.h"
#include "channel/probe.h"

#include <stdatomic.h>

struct files_state {
    volatile uint32_t image; // 0 while nothing is counted
    const struct probe_api *agent;
    const struct link_map *libc;    // null unless it is glibc
    const char *is_single_threaded; // never null while there is an image
    const atomic_bool *has_scripts; // likewise
    uint64_t page_bytes;
    bool is_system_program;
};

extern struct files_state files __attribute__((visibility("hidden")));

// What is seldom done is done under one lock, with every signal blocked, so that it needs no more care.
struct files_lock {
    uint64_t mask;
    bool is_held;
};

// Not held in the child of a vfork, which must leave its parent's memory alone, nor after a second's wait.
struct files_lock files_lock(void);
void files_unlock(struct files_lock *lock);

// False in the child of a vfork or a raw fork, which must not write in its parent's name. It is soon cheap.
bool files_is_own_process(void);

// Under the lock: zeroed memory that is never given back, or null.
void *files_take(size_t bytes);
