// A thread that runs tasks in order, so that the main thread never waits for a disk.
//
// One lock covers all data. The main thread holds it except in workers_poll. A task holds it too, and lets go
// around each call that may be slow. So only those calls run in parallel, and a pointer into a shared table
// does not survive one.
#pragma once

#include "core/vec.h"

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

// It starts as zeros. It has a thread only while it has tasks, since an idle one would count against the
// user's limit on processes, and slow our exit.
struct worker {
    VEC(struct worker_task) tasks;
    size_t next_task;
    const char *subject; // as given to worker_unlock; null while it has the lock
    bool is_busy;
    pthread_t thread;
    uint64_t cpu_ns, looked_ns, stalled_ns;
};

// Makes the caller the main thread. Before this, or if no thread can be had, worker_add runs the task itself.
void workers_start(void);

// As ppoll, until a moment of CLOCK_MONOTONIC. It also returns when a worker has news.
void workers_poll(struct pollfd *fds, size_t count, uint64_t deadline_ns);

void worker_add(struct worker *worker, void (*run)(void *), void *argument);

// A thread's start costs more than a small task. So this one may wait for the next worker_add or worker_wake.
void worker_add_later(struct worker *worker, void (*run)(void *), void *argument);
void worker_wake(struct worker *worker);

// For a task, around a slow call. `subject` is the path that it waits for. Elsewhere these do nothing.
void worker_unlock(const char *subject);
void worker_lock(void);

// For how long it has been busy with no task done, and next to no CPU time used. Call it at least once a
// second.
uint64_t worker_stalled_ns(struct worker *worker);

// Whether any worker is busy.
bool workers_are_busy(void);
