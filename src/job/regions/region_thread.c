#include "job/regions/region_thread.h"

#include "job/regions/calls.h"
#include "job/regions/counting.h"
#include "job/regions/library.h"
#include "job/regions/meter.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    FIRST_CALLS = 16,
    MOST_CALLS = 1 << 16,
    MOST_THREADS = 1024, // after so many, a new thread goes on with the figures of one that has ended
};

__thread struct region_thread *this_thread __attribute__((tls_model("initial-exec")));

static struct {
    pthread_mutex_t lock;
    pthread_key_t exit_hook;
    struct region_thread *_Atomic first;
    struct region_thread *ended;
    struct region_thread *from_parent; // from before a fork, kept where a leak checker finds them
    size_t count;
} threads = {PTHREAD_MUTEX_INITIALIZER};

// A node whose figures are reported nowhere.
static struct node *new_outside(void)
{
    struct node *node = calloc(1, sizeof *node + sizeof(uint64_t[REGION_COUNTERS]));
    if (node)
        node->first.totals = (uint64_t *)(node + 1);
    return node;
}

static struct region_thread *new_thread(void)
{
    struct region_thread *thread = calloc(1, sizeof *thread);
    struct call *calls = calloc(FIRST_CALLS, sizeof *calls);
    struct node *outside = new_outside();
    if (!thread || !calls || !outside || !tree_open(&thread->tree)) {
        free(thread);
        free(calls);
        free(outside);
        return NULL;
    }
    thread->calls = thread->top = calls;
    thread->last = calls + FIRST_CALLS - 1;
    thread->outside = calls->node = outside;
    thread->next = threads.first;
    threads.first = thread;
    threads.count++;
    return thread;
}

struct region_thread *thread_acquire(void)
{
    if (this_thread)
        return this_thread;
    pthread_mutex_lock(&threads.lock);
    struct region_thread *thread = threads.count >= MOST_THREADS ? threads.ended : NULL;
    if (thread)
        threads.ended = thread->next_ended;
    else
        thread = new_thread();
    pthread_mutex_unlock(&threads.lock);
    if (!thread)
        return NULL;
    pthread_setspecific(threads.exit_hook, thread);
    if (probe_agent)
        probe_agent->follow_region(&thread->region);
    return this_thread = thread;
}

const struct region_thread *threads_first(void)
{
    return threads.first;
}

bool thread_make_room(struct region_thread *thread)
{
    if (thread->top < thread->last)
        return true;
    size_t count = (size_t)(thread->last - thread->calls) + 1;
    struct call *calls = count < MOST_CALLS ? realloc(thread->calls, 2 * count * sizeof *calls) : NULL;
    if (!calls)
        return false;
    thread->calls = calls;
    thread->top = calls + count - 1;
    thread->last = calls + 2 * count - 1;
    return true;
}

void thread_note(struct region_thread *thread, enum region_mistake mistake, const struct name *name)
{
    struct node *node = tree_node(&thread->tree, thread->outside, name, mistake, 0);
    if (node)
        node->first.totals[0]++;
}

void thread_end_all(struct region_thread *thread)
{
    thread->uncounted_calls = 0;
    while (thread->top > thread->calls) {
        const struct node *node = thread->top->node;
        call_end(thread);
        if (node->tree == &thread->tree && !node->open_calls)
            thread_note(thread, MISTAKE_NOT_ENDED, &node->name);
    }
}

static void end_thread(void *state)
{
    SHIELD_CALLER;
    struct region_thread *thread = state;
    thread_end_all(thread);
    struct meter *meter = thread->meter;
    thread->meter = NULL;
    meter_close(meter);
    this_thread = NULL;
    pthread_mutex_lock(&threads.lock);
    thread->next_ended = threads.ended;
    threads.ended = thread;
    pthread_mutex_unlock(&threads.lock);
}

// The child starts afresh inside the regions that were open. Their figures stay the parent's.
static void after_fork_in_child(void)
{
    SHIELD_CALLER;
    const struct region_thread *before = this_thread;
    for (struct region_thread *thread = threads.first, *next; thread; thread = next) {
        meter_abandon(thread->meter);
        next = thread->next;
        thread->next = threads.from_parent;
        threads.from_parent = thread;
    }
    counting_after_fork();
    pthread_mutex_init(&threads.lock, NULL);
    threads.first = threads.ended = this_thread = NULL;
    threads.count = 0;
    pthread_setspecific(threads.exit_hook, NULL);
    struct region_thread *thread = before && before->top > before->calls ? thread_acquire() : NULL;
    if (!thread)
        return;
    for (const struct call *call = before->calls + 1; call <= before->top && thread_make_room(thread);
         call++) {
        for (struct account *account = &call->node->first; probe_agent && account; account = account->next)
            account->totals = thread->outside->first.totals;
        *++thread->top = *call;
    }
    thread->region = before->region;
    thread->uncounted_calls = before->uncounted_calls;
}

bool threads_start(void)
{
    return pthread_key_create(&threads.exit_hook, end_thread) == 0 &&
           pthread_atfork(NULL, NULL, after_fork_in_child) == 0;
}
