#include "job/cuda/windows.h"

#include "base/clock.h"
#include "base/hash.h"
#include "job/cuda/contexts.h"
#include "job/cuda/log.h"
#include "job/cuda/pace.h"
#include "job/cuda/session.h"
#include "job/cuda/skipped.h"
#include "job/probe/link.h"

#include <pthread.h>

enum {
    BUDGET_SHARE = 100, // tracing gets one part in this of the time
    OPERATION_COST_NS = 4000,
    ATTACHING_COST_NS = 17 * NS_PER_MS, // with detaching; both costs are those of an H100's host
    MOST_CREDIT_NS = 64 * NS_PER_MS,    // which is also what a process starts with
    WINDOW_OPERATIONS = 1024,
    WINDOW_COST_NS = WINDOW_OPERATIONS * OPERATION_COST_NS,
    WINDOWS_PER_DOUBLING = 32, // of the job's age, at least
    ALWAYS_TRACED = 3,         // the first launches of a stratum
    SAVED_SPARES = 8,
    MOST_STRAYS = 8,
    PAUSING_COST_OPERATIONS = 32, // to trace so many costs about as much as to pause and resume
};

#define MOST_DOUBT 0.005                // the standard error of a stratum's time, as a share of the run's
#define LEAST_PERIOD_NS (4 * NS_PER_S)  // between windows
#define MOST_DELAY_NS (100 * NS_PER_MS) // of one that is due
#define SPARE_PERIOD_NS NS_PER_S // the least, on average, between windows that are added for want of samples
#define MOST_UNSEEN_NS (50 * NS_PER_MS) // of work in a launch
#define RETRY_NS NS_PER_MS              // between attempts to attach or detach
#define GRACE_NS (100 * NS_PER_MS)      // for the device to run out of work, before CUPTI is only paused

static struct {
    pthread_mutex_t lock;
    bool is_recording, follows_wait;
    int tracing_threads; // that are inside a traced call
    int captures;

    uint32_t window;   // the present one, or the last
    int64_t to_sample; // operations that are left in it
    int64_t credit_ns; // that may be spent on windows
    uint64_t born_ns, credited_ns;
    uint64_t due_ns;       // of the next window; 0 if that is yet to be drawn
    uint64_t draw, passed; // launches since it was drawn, of which a random part delay it

    uint64_t spare_ns; // from when a window can be added
    struct pace pace;
    uint64_t stale_ns;   // when a window was last added for a change of pace
    bool follows_change; // the last window was, and at once

    int64_t to_keep;    // operations that are still traced after a launch that needed it
    uint64_t wanted_ns; // the last launch that CUPTI was to be on for
    uint64_t retry_ns;
} plan = {PTHREAD_MUTEX_INITIALIZER,      .is_recording = true,        .window = 1,
          .to_sample = WINDOW_OPERATIONS, .credit_ns = MOST_CREDIT_NS, .pace.usual = 1};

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

// Each period of the calendar has one moment, which all ranks agree on: a rank that is slowed holds up the
// rest.
static void draw_next_window(uint64_t now_ns)
{
    uint64_t period_ns = LEAST_PERIOD_NS, calendar_ns = clock_ns(CLOCK_REALTIME);
    while (2 * period_ns * WINDOWS_PER_DOUBLING <= since(plan.born_ns, now_ns))
        period_ns *= 2;
    for (uint64_t period = calendar_ns / period_ns; !plan.due_ns; period++) {
        plan.draw = hash_mix(hash_mix(0, period), period_ns);
        uint64_t moment_ns = period * period_ns + plan.draw % period_ns;
        plan.due_ns = moment_ns > calendar_ns ? now_ns + moment_ns - calendar_ns : 0;
    }
    plan.passed = 0;
}

// The first launch after a moment is most often one that follows a pause, so some more are let pass.
static bool is_due(uint64_t now_ns)
{
    if (now_ns < plan.due_ns) {
        plan.passed = MIN(plan.passed + 1, 8 * (uint64_t)WINDOW_OPERATIONS);
        return false;
    }
    if (plan.draw)
        plan.passed = (plan.draw >> 32) % (plan.passed / 8 + 1);
    plan.draw = 0;
    return plan.passed-- == 0 || now_ns > plan.due_ns + MOST_DELAY_NS;
}

// The launches since its last sample share one error. If all the run's stretches of that length had as much,
// the sum would have the root of their number times that.
static bool is_doubtful(const struct stratum *stratum, uint64_t now_ns)
{
    double launches = (double)(stratum->unsampled + 1);
    double stretch_ns = (double)since(stratum->sampled_ns, now_ns),
           age_ns = (double)since(plan.born_ns, now_ns);
    return launches * launches * stratum->variance > MOST_DOUBT * MOST_DOUBT * stretch_ns * age_ns;
}

// A step can be far longer than a window. The more samples such a stratum has had, the longer it can wait.
static bool is_missed(const struct stratum *stratum)
{
    return stratum->window != plan.window &&
           stratum->unsampled * stratum->time_ns > stratum->samples * MOST_UNSEEN_NS;
}

static bool take_spare_window(const struct stratum *stratum, uint64_t now_ns)
{
    if (now_ns < plan.spare_ns ||
        !(plan.pace.changed_ns || (stratum && (is_missed(stratum) || is_doubtful(stratum, now_ns)))))
        return false;
    plan.spare_ns = MAX(plan.spare_ns, since(SAVED_SPARES * SPARE_PERIOD_NS, now_ns)) + SPARE_PERIOD_NS;
    return true;
}

// While there is credit, each window follows the last at once. One that comes after a gap brings only its
// own.
static void consider_window(const struct stratum *stratum, uint64_t now_ns)
{
    if (plan.to_sample > 0 || (plan.due_ns && !is_due(now_ns) && !take_spare_window(stratum, now_ns)))
        return;
    int64_t earned_ns = (int64_t)since(plan.credited_ns, now_ns) / BUDGET_SHARE;
    plan.credit_ns = plan.due_ns ? WINDOW_COST_NS : MIN(plan.credit_ns + earned_ns, MOST_CREDIT_NS);
    plan.credited_ns = now_ns;
    plan.due_ns = 0;
    if (plan.credit_ns < WINDOW_COST_NS) {
        draw_next_window(now_ns);
        return;
    }
    plan.window++;
    plan.to_sample = WINDOW_OPERATIONS;
    plan.follows_change = plan.pace.changed_ns == now_ns;
    if (plan.pace.changed_ns) {
        plan.stale_ns = now_ns;
        plan.pace = (struct pace){0};
    }
}

static bool is_needed(const struct stratum *stratum, uint64_t now_ns)
{
    if (!stratum || stratum->samples < ALWAYS_TRACED || stratum->communicates || skipped_is_full())
        return true;
    if (!stratum->operations) // none is reported yet, or it gives no work
        return stratum->born_ns > session_settled_ns();
    // The kernel that changed the pace may lie outside the window.
    return stratum->time_ns >= MOST_UNSEEN_NS ||
           (stratum->sampled_ns < plan.stale_ns && now_ns < plan.stale_ns + SPARE_PERIOD_NS);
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
    struct stratum *stratum = launch->stratum;
    plan.born_ns = plan.born_ns ?: launch->time_ns;
    pace_check(&plan.pace, launch->time_ns, plan.follows_wait);
    consider_window(stratum, launch->time_ns);
    bool is_in_window = plan.to_sample > 0 && record(launch->time_ns),
         is_wanted = is_in_window || is_needed(stratum, launch->time_ns);
    int64_t operations = stratum ? MAX(stratum->operations, 1) : 1;
    plan.wanted_ns = is_wanted || plan.to_keep > 0 ? launch->time_ns : plan.wanted_ns;
    plan.to_keep -= plan.to_keep > 0 ? operations : 0;
    if (is_in_window) {
        plan.to_keep = MAX(plan.to_keep, PAUSING_COST_OPERATIONS);
        plan.to_sample -= operations;
        plan.credit_ns -= operations * OPERATION_COST_NS;
    } else if (is_wanted) {
        keep_recording(launch->time_ns);
    } else if (plan.is_recording && plan.to_keep <= 0) {
        consider_ending(launch->time_ns);
    }
}

// Every launch that is traced is a sample.
static void count(struct launch *launch)
{
    struct stratum *stratum = launch->stratum;
    if (plan.is_recording)
        pace_restart(&plan.pace, launch->time_ns, false);
    if (!stratum)
        return;
    plan.pace.work_ns += stratum->time_ns;
    stratum->unsampled = plan.is_recording ? 0 : stratum->unsampled + 1;
    if (!plan.is_recording)
        return;
    launch->window = stratum->window = plan.window;
    launch->follows_change = plan.follows_change;
    stratum->sampled_ns = launch->time_ns;
    if (stratum->samples++ < ALWAYS_TRACED)
        stratum->born_ns = launch->time_ns;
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
    if (plan.captures > 0 || !windows_are_used()) {
        record(launch->time_ns);
    } else {
        choose(launch);
        count(launch);
    }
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
