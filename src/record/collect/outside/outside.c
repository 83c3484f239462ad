#include "record/collect/outside/outside.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/job.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/outside/interpreters.h"
#include "record/collect/outside/running.h"
#include "record/collect/samples.h"
#include "record/collect/tasks/schedule.h"
#include "record/collect/tasks/threads.h"
#include "record/system/refusal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/sysinfo.h>
#include <sys/timerfd.h>
#include <unistd.h>

// The CPU time after which no agent is waited for.
#define AGENT_PATIENCE_NS (20 * NS_PER_MS)

#define PEEK_INTERVAL_NS (10 * NS_PER_MS)
#define NOTABLE_NS (100 * NS_PER_MS)

// Rings are locked memory, of which a user may have 516 KiB for each core, and `ulimit -l` more (perf_mmap in
// kernel/events/core.c). So only the first few threads get one before they are seen to run.
enum { EAGER_TAPS = 8 };

enum { LEAST_SAMPLES_PER_PERIOD = 8, MOST_SAMPLES_PER_PERIOD = 32 };

enum gap { GAP_EVENTS, GAP_MEMORY, GAP_RINGS, GAP_SYSTEM_TIME };

// A thread that is sampled: through its tap, or by peeks if that was refused.
struct watch {
    struct live_thread *thread; // null once it is forgotten
    struct tap tap;
    bool is_peeked;
    uint64_t peeked_ns;  // its CPU time at the last peek that found it
    uint32_t samples;    // with the present period
    uint64_t sampled_ns; // when the last was taken
};

struct outside {
    int events, timer; // an epoll set of the taps and the timer, which is for peeks
    VEC(struct watch *) watches;
    uint64_t next_peek_ns;
    struct tap_record record;
    struct trace trace;
};

static void listen_to(const struct outside *outside, int fd)
{
    epoll_ctl(outside->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET});
}

static struct outside *outside_of(struct collector *collector)
{
    if (!collector->outside) {
        struct outside *outside = collector->outside = alloc_zeroed(1, sizeof *outside);
        outside->events = epoll_create1(EPOLL_CLOEXEC);
        outside->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
        listen_to(outside, outside->timer);
    }
    return collector->outside;
}

static void tell(struct job *job, enum gap gap, const char *what, const char *why, const char *remedy)
{
    if (!(job->outside_gaps & 1U << gap))
        recording_note(&job->recording, what, why, remedy, 0);
    job->outside_gaps |= 1U << gap;
}

// Within an eighth of the job's. A fixed period could keep step with a loop of the job, or with the tick.
static uint64_t draw_period_ns(const struct job *job)
{
    uint64_t mean_ns = job->sampling->period_ns;
    return mean_ns - mean_ns / 8 + hash_mix(clock_ns(CLOCK_MONOTONIC), 0) % (mean_ns / 4);
}

static bool has_no_agent(const struct live_process *process)
{
    if (process->image || process->is_shadow || process->unsampled == UNSAMPLED_NESTED)
        return false;
    return process->job->is_attached || process->unsampled != UNSAMPLED_OTHER ||
           since(process->cpu_before_ns, process->cpu_ns) > AGENT_PATIENCE_NS;
}

// An agent tells of each thread that it samples, but for the first.
static bool is_ours_to_sample(const struct live_thread *thread)
{
    const struct live_process *process = thread->process;
    if (!process->image)
        return has_no_agent(process);
    return thread->tid != process->pid && !thread->owes_end && (thread->watch || !thread->weighed_ns) &&
           thread->schedule.running_ns > AGENT_PATIENCE_NS;
}

void outside_prepare(struct live_process *process)
{
    if (!has_no_agent(process))
        return;
    if (!process->space.is_seen_from_outside)
        space_see_from_outside(&process->space);
    interpreters_find(process);
}

void outside_forget(struct live_thread *thread)
{
    if (!thread->watch)
        return;
    tap_close(&thread->watch->tap);
    thread->watch->thread = NULL;
    thread->watch = NULL;
}

static void plan_peek(struct outside *outside)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    outside->next_peek_ns = now_ns + PEEK_INTERVAL_NS / 2 + hash_mix(now_ns, 0) % PEEK_INTERVAL_NS;
    timerfd_settime(outside->timer, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){.it_value = ns_timespec(outside->next_peek_ns)}, NULL);
}

static int open_tap(struct outside *outside, const struct live_thread *thread, struct tap *tap)
{
    uint64_t period = draw_period_ns(thread->process->job);
    bool has_room = tap_count() < EAGER_TAPS + (size_t)get_nprocs_conf();
    int rc = has_room ? tap_open(tap, thread->tid, period, TAP_LARGE_RING_BYTES) : -ENOMEM;
    if (rc == -ENOMEM)
        rc = tap_open(tap, thread->tid, period, TAP_SMALL_RING_BYTES);
    if (!tap_lacks_room(rc))
        return rc;
    VEC_EACH (watch, &outside->watches)
        if ((*watch)->thread && (*watch)->thread->is_idle)
            outside_forget((*watch)->thread);
    return tap_open(tap, thread->tid, period, TAP_SMALL_RING_BYTES);
}

static void start_watch(struct live_thread *thread)
{
    struct live_process *process = thread->process;
    struct outside *outside = outside_of(process->job->collector);
    struct tap tap;
    int rc = open_tap(outside, thread, &tap);
    if (rc == -ENOMEM)
        tell(process->job, GAP_RINGS, "Samples of some threads", "sonde may lock no more memory for them",
             "raise ulimit -l");
    if (rc == -EMFILE)
        tell(process->job, GAP_RINGS, "Samples of some threads", "too many of them run at once", NULL);
    if (tap_lacks_room(rc) || rc == -ESRCH)
        return;
    thread->watch = alloc_zeroed(1, sizeof *thread->watch);
    *thread->watch = (struct watch){thread, tap, rc < 0, thread->schedule.running_ns};
    VEC_PUSH(&outside->watches, thread->watch);
    if (rc < 0) {
        process->tap_error = -rc;
        return;
    }
    listen_to(outside, tap.fd);
    process->is_watched |= process->space.mappings.count > 0; // a 32-bit one has none
    process->misses_system_time = tap.misses_system_time;
}

// Only of a process for which they matter.
static void tell_gaps(const struct live_process *process)
{
    struct job *job = process->job;
    uint64_t cpu_ns = since(process->cpu_before_ns, process->cpu_ns);
    if (process->unsampled == UNSAMPLED_PRIVILEGED || (!job->is_attached && cpu_ns < NOTABLE_NS))
        return;
    if (process->tap_error && !(job->outside_gaps & 1U << GAP_EVENTS)) {
        struct blame refusal = refusal_of_perf(guards_read(), process->tap_error == EACCES);
        tell(job, GAP_EVENTS, "Samples of native code from outside", refusal.why, refusal.remedy);
    }
    if (process->space.is_closed && !(job->outside_gaps & 1U << GAP_MEMORY)) {
        struct blame refusal = refusal_of_ptrace(guards_read(), false);
        tell(job, GAP_MEMORY, "Python and R lines from outside, and the lines of waits", refusal.why,
             refusal.remedy);
    }
    const uint64_t *written = job->resources.written.of;
    if (process->misses_system_time && 10 * written[USED_SYSTEM_US] > written[USED_CPU_US] &&
        written[USED_SYSTEM_US] > NOTABLE_NS / NS_PER_US)
        tell(job, GAP_SYSTEM_TIME, "Samples of system time from outside",
             "the kernel lets an ordinary user sample only user time", NULL);
}

void outside_watch(struct live_process *process)
{
    struct collector *collector = process->job->collector;
    VEC_EACH (entry, &process->threads) {
        struct live_thread *thread = *entry;
        if (thread->end_ns || thread->has_vanished)
            continue;
        if (!is_ours_to_sample(thread))
            outside_forget(thread);
        else if (!thread->watch && (thread->wait.state == STATE_RUNNING || thread->running_ns > NS_PER_MS ||
                                    tap_count() < EAGER_TAPS))
            start_watch(thread);
    }
    if (process->tap_error && !process->image && space_has_interpreter(&process->space) &&
        !collector->outside->next_peek_ns)
        plan_peek(collector->outside);
    tell_gaps(process);
}

static void add_sample(struct live_thread *thread, const struct trace *trace, struct stack_sample sample)
{
    sample.tid = thread->tid;
    sample.frames = trace->frames;
    sample.frame_count = trace->count;
    thread->process->is_watched = true;
    samples_add(thread->process, &sample);
}

// False if the record must stay where it is.
static bool take_record(struct outside *outside, struct watch *watch, struct tap_record *record)
{
    struct live_process *process = watch->thread->process;
    if (record->news == TAP_SAMPLE) {
        outside_prepare(process);
        if (!running_walk(watch->thread, record, &outside->trace))
            return false;
        watch->samples++;
        watch->sampled_ns = record->time_ns;
        add_sample(
            watch->thread, &outside->trace,
            (struct stack_sample){record->time_ns, watch->tap.period_ns, .cpu_number = record->cpu + 1});
    } else if (record->news == TAP_NEW_TASK && record->pid == process->pid && !process->image) {
        struct live_thread *thread =
            thread_find(process, record->tid) ?: thread_add(process, record->tid, record->time_ns);
        if (!thread->watch && !thread->end_ns)
            start_watch(thread);
    } else if (record->news == TAP_NEW_CODE && !process->image) {
        space_expect_code(&process->space, record->start, record->end);
    } else if (record->news == TAP_EXEC || record->news == TAP_EXIT) {
        tap_close(&watch->tap); // the next poll finds out what has become of it
    }
    return watch->tap.page != NULL;
}

// A new period starts afresh, and the CPU time since the last sample is lost. So it waits for a prompt turn.
static void vary_period(struct watch *watch, uint64_t now_ns)
{
    bool is_prompt = since(watch->sampled_ns, now_ns) < watch->tap.period_ns / 16;
    if (watch->samples < (is_prompt ? LEAST_SAMPLES_PER_PERIOD : MOST_SAMPLES_PER_PERIOD) || !watch->tap.page)
        return;
    tap_set_period(&watch->tap, draw_period_ns(watch->thread->process->job));
    watch->samples = 0;
}

// A peek weighs all the CPU time since the last.
static void peek(struct outside *outside, struct watch *watch, uint64_t now_ns)
{
    struct live_thread *thread = watch->thread;
    struct schedule schedule;
    if (thread->is_idle || !running_peek(thread, &outside->trace) || !schedule_read(thread, &schedule))
        return;
    add_sample(thread, &outside->trace,
               (struct stack_sample){now_ns, since(watch->peeked_ns, schedule.running_ns)});
    watch->peeked_ns = schedule.running_ns;
}

// A process that was slow to load may have got its agent since the last poll, and must not be sampled twice.
static void give_way_to_agent(struct watch *watch, uint64_t now_ns)
{
    struct live_process *process = watch->thread ? watch->thread->process : NULL;
    if (!process || !tap_has_news(&watch->tap))
        return;
    if (process->unsampled == UNSAMPLED_OTHER)
        job_drain(process->job, now_ns);
    if (watch->thread && !is_ours_to_sample(watch->thread))
        outside_forget(watch->thread);
}

// The set only wakes us. Polling it has used up the taps' readiness (perf_poll in kernel/events/core.c), so
// every ring is looked at.
void outside_drain(struct collector *collector)
{
    struct outside *outside = collector->outside;
    if (!outside)
        return;
    struct epoll_event ignored[16];
    epoll_wait(outside->events, ignored, COUNT_OF(ignored), 0);
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    bool is_time_to_peek = outside->next_peek_ns && now_ns >= outside->next_peek_ns;
    // The list grows as threads start.
    for (size_t i = 0; i < outside->watches.count; i++) {
        struct watch *watch = outside->watches.items[i];
        give_way_to_agent(watch, now_ns);
        while (tap_peek(&watch->tap, &outside->record) && take_record(outside, watch, &outside->record))
            tap_drop(&watch->tap, &outside->record);
        vary_period(watch, now_ns);
        if (is_time_to_peek && watch->thread && watch->is_peeked)
            peek(outside, watch, now_ns);
    }
    size_t kept = 0;
    bool is_any_peeked = false;
    VEC_EACH (watch, &outside->watches) {
        is_any_peeked |= (*watch)->thread && (*watch)->is_peeked;
        if ((*watch)->thread)
            outside->watches.items[kept++] = *watch;
        else
            free(*watch);
    }
    outside->watches.count = kept;
    if (is_time_to_peek && is_any_peeked)
        plan_peek(outside);
    else if (is_time_to_peek)
        outside->next_peek_ns = 0;
}

int outside_descriptor(const struct collector *collector)
{
    return collector->outside ? collector->outside->events : -1;
}

void outside_free(struct collector *collector)
{
    struct outside *outside = collector->outside;
    if (!outside)
        return;
    VEC_EACH (watch, &outside->watches)
        free(*watch);
    vec_free(&outside->watches);
    fd_close(&outside->events);
    fd_close(&outside->timer);
    alloc_free(&collector->outside);
}
