#include "job/cuda/windows.h"

#include "base/clock.h"
#include "job/cuda/contexts.h"
#include "job/cuda/log.h"
#include "job/cuda/schedule.h"
#include "job/cuda/session.h"
#include "job/cuda/skipped.h"
#include "job/probe/link.h"

#include <pthread.h>

enum {
    ATTACHING_COST_NS = 17 * NS_PER_MS, // with detaching, on an H100's host
    PAUSING_COST_OPERATIONS = 32,       // to trace so many costs about as much as to pause and resume
    MOST_STRAYS = 8,
};

#define RETRY_NS NS_PER_MS         // between attempts to attach or detach
#define GRACE_NS (100 * NS_PER_MS) // for the device to run out of work, before CUPTI is only paused

static struct {
    pthread_mutex_t lock;
    bool is_recording, follows_wait;
    int tracing_threads; // that are inside a traced call
    int captures;
    int64_t to_keep;    // operations that are still traced after a launch that needed it
    uint64_t wanted_ns; // the last launch that CUPTI was to be on for
    uint64_t retry_ns;
} plan = {PTHREAD_MUTEX_INITIALIZER, .is_recording = true};

static atomic_int strays, skipping_threads;
static atomic_bool has_skipped;

void windows_trace_all(void)
{
    strays = MOST_STRAYS;
}

bool windows_are_used(void)
{
    return strays < MOST_STRAYS && !log_is_wanted;
}

void windows_notice_stray(void)
{
    if (strays < MOST_STRAYS && ++strays == MOST_STRAYS && has_skipped)
        probe_note("Some GPU kernels and copies", "use --gpu-trace all",
                   "only CUPTI sees how they are launched, and it had been off");
}

static bool record(uint64_t now_ns)
{
    if (plan.is_recording)
        return true;
    bool may_attach =
        !plan.captures && (now_ns >= plan.retry_ns || plan.follows_wait || session_can_detach());
    // Their work must be on the device before that is seen to be idle. One that takes longer is waiting for
    // it.
    while (may_attach && skipping_threads && clock_ns(CLOCK_MONOTONIC) < now_ns + RETRY_NS &&
           session_can_detach())
        continue;
    plan.is_recording = session_record(may_attach);
    if (may_attach && !plan.is_recording)
        plan.retry_ns = clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
    return plan.is_recording;
}

// Another launch may soon need it, so CUPTI records on until that has cost as much as to stop and start
// again.
static void keep_recording(uint64_t now_ns)
{
    record(now_ns);
    plan.to_keep = session_can_detach() ? ATTACHING_COST_NS / OPERATION_COST_NS : PAUSING_COST_OPERATIONS;
}

static void consider_ending(uint64_t now_ns)
{
    if (plan.tracing_threads)
        return;
    bool is_detached = false;
    if (session_can_detach()) {
        if (now_ns < plan.retry_ns && !plan.follows_wait)
            return;
        is_detached = session_try_to_detach();
        plan.retry_ns = clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
        if (!is_detached && now_ns < plan.wanted_ns + GRACE_NS)
            return;
    }
    if (!is_detached && !session_can_pause())
        return;
    session_pause();
    plan.is_recording = false;
}

static void choose(struct launch *launch)
{
    const struct stratum *stratum = launch->stratum;
    uint64_t now_ns = launch->time_ns;
    bool is_in_window = schedule_has_window(stratum, now_ns, plan.follows_wait) && record(now_ns);
    bool is_wanted = is_in_window || schedule_needs(stratum, now_ns);
    int64_t operations = stratum ? MAX(stratum->operations, 1) : 1;
    plan.wanted_ns = is_wanted || plan.to_keep > 0 ? now_ns : plan.wanted_ns;
    plan.to_keep -= plan.to_keep > 0 ? operations : 0;
    if (is_in_window) {
        plan.to_keep = MAX(plan.to_keep, PAUSING_COST_OPERATIONS);
        schedule_spend(operations);
    } else if (is_wanted) {
        keep_recording(now_ns);
    } else if (plan.is_recording && plan.to_keep <= 0) {
        consider_ending(now_ns);
    }
    schedule_count(launch, plan.is_recording);
}

// It may be one that had to be traced, while CUPTI could not attach.
static void prepare_to_skip(struct launch *launch)
{
    static bool has_told;
    skipping_threads++;
    has_skipped = true;
    session_notice_skipped();
    if (launch->stratum && launch->stratum->samples && !plan.captures && !skipped_is_full())
        return;
    launch->stratum = NULL;
    if (!has_told)
        probe_note("Some GPU kernels and copies", "use --gpu-trace all",
                   "they were launched while CUPTI was off, and the GPU was too busy for it to start");
    has_told = true;
}

void windows_enter(struct launch *launch, bool follows_wait)
{
    pthread_mutex_lock(&plan.lock);
    plan.follows_wait = follows_wait;
    if (plan.captures > 0 || !windows_are_used())
        record(launch->time_ns);
    else
        choose(launch);
    launch->is_skipped = !plan.is_recording;
    if (launch->is_skipped)
        prepare_to_skip(launch);
    plan.tracing_threads += !launch->is_skipped;
    pthread_mutex_unlock(&plan.lock);
}

void windows_leave(const struct launch *launch, bool has_succeeded)
{
    skipping_threads -= launch->is_skipped;
    pthread_mutex_lock(&plan.lock);
    plan.tracing_threads -= !launch->is_skipped;
    if (launch->is_skipped && launch->stratum && has_succeeded)
        skipped_add(launch);
    pthread_mutex_unlock(&plan.lock);
}

void windows_count_captures(int change)
{
    pthread_mutex_lock(&plan.lock);
    keep_recording(clock_ns(CLOCK_MONOTONIC));
    plan.captures = MAX(plan.captures + change, 0);
    pthread_mutex_unlock(&plan.lock);
}

void windows_count_migrations(void)
{
    static atomic_bool has_begun;
    if (atomic_exchange(&has_begun, true))
        return;
    pthread_mutex_lock(&plan.lock);
    record(clock_ns(CLOCK_MONOTONIC));
    session_stay_attached();
    session_count_migrations();
    pthread_mutex_unlock(&plan.lock);
}

void windows_forget_contexts(void)
{
    pthread_mutex_lock(&plan.lock);
    contexts_forget();
    pthread_mutex_unlock(&plan.lock);
}
