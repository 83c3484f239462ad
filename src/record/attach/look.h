// One look at every thread of some running processes. None is stopped for it.
#pragma once

#include "record/collect/tasks/blocked.h"

#include "core/vec.h"

struct collector;

struct look {
    struct live_thread *thread;
    bool is_done;
    uint64_t turns; // on a core, so far
    enum thread_state state;
    uint64_t call, arguments[6]; // of its system call; the call may be NO_CALL
    VEC(uint64_t) frames;        // as in struct trace; empty if they cannot be had
    int tap_error;               // with which a perf event was refused
};

typedef VEC(struct look) look_list;

// The threads of a process are next to each other. Those that end meanwhile are left out.
look_list looks_take(struct collector *collector);
void looks_free(look_list *looks);

// Whether the thread has not been woken since.
bool look_still_holds(const struct look *look);
