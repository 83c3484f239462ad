// Finds out, from outside, what a blocked thread waits for and where.
#pragma once

#include "profile/rows.h"
#include "record/collect/model/place.h"
#include "unwind/walk.h"

struct live_thread;

#define NO_CALL UINT64_MAX

struct blocked {
    enum thread_state state;
    uint64_t call[7];   // the system call's number, or NO_CALL, and its arguments
    struct trace trace; // empty if we may not look
};

// False if the thread is running, or cannot be walked yet. The result is sound only if it does not run
// meanwhile.
bool blocked_look(struct live_thread *thread, struct blocked *blocked);

struct place blocked_place(struct live_thread *thread, const struct blocked *blocked);
