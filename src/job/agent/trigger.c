// A thread has a timer, and at times a perf event too. Which of them samples what depends on the event's
// purpose:
//
//   NO_EVENT          the timer samples everything, on the scheduler's tick
//   EVENT_FOR_START   one event samples a new thread's first moments, and the timer the rest
//   EVENT_FOR_CROWD   the event samples user mode while the core is crowded, and the timer the kernel
//   EVENT_FOR_RATE    the same for the thread's whole life: for a rate above the tick, or on an old kernel
//
// The kernel checks CPU timers only on a tick that finds the thread running (run_posix_cpu_timers in
// kernel/time/posix-cpu-timers.c). A perf event has a high-resolution timer, and so fires between ticks.
#include "job/agent/trigger.h"

#include "base/clock.h"
#include "base/hash.h"
#include "job/agent/agent.h"
#include "job/agent/signal_queue.h"
#include "job/agent/weights.h"
#include "machine.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    TIMER_MARK = 0x736f6e64, // tells our timer's signals from those of the job's
    // Shorter than any tick, so the timer fires on each. Its overruns then count the CPU time since the last.
    SHORT_INTERVAL_NS = 100000,
    // After this many samples of each kind, crowding_review is asked whether the core is crowded.
    UNEVEN_TICKS_PER_REVIEW = 6,
    BIASED_TICKS_PER_REVIEW = 64,
    EVENTS_PER_REVIEW = 256,
};

// The calling thread's time as ticks count it: all of it, and the part in user mode. The kernel calls these
// CPUCLOCK_PROF and CPUCLOCK_VIRT (include/linux/posix-timers_types.h).
enum { CLOCK_THREAD_TICKS = -4, CLOCK_THREAD_USER_TICKS = -3 };

static uint64_t timer_interval_ns(void)
{
    return agent.settings.period_ns > agent.settings.tick_ns ? agent.settings.period_ns : SHORT_INTERVAL_NS;
}

static void set_timer(int timer, uint64_t first_ns, uint64_t interval_ns)
{
    struct itimerspec times = {ns_timespec(interval_ns), ns_timespec(first_ns)};
    SYSCALL(timer_settime, timer, 0, &times, NULL);
}

static int start_timer(uint32_t tid)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, .sigev_value.sival_int = TIMER_MARK};
    event._sigev_un._tid = (pid_t)tid;
    int timer = 0;
    long rc =
        signal_queue_has_room() ? SYSCALL(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) : -EAGAIN;
    if (rc < 0) {
        channel_note(&agent.channel, NOTE_NO_TIMER, (int)-rc);
        return -1;
    }
    // A long period starts at a random point, so that a short thread has its fair chance of a sample.
    uint64_t interval_ns = timer_interval_ns();
    uint64_t first_ns =
        interval_ns > agent.settings.tick_ns ? hash_mix(agent.address.nonce, tid) % interval_ns : 0;
    set_timer(timer, first_ns + 1, interval_ns);
    return timer;
}

// Each event is a mapping. This many are a 32nd of what vm.max_map_count allows a process by default.
enum { MOST_OPEN_EVENTS = 2048 };
static _Atomic uint32_t open_events;

// An event can be opened at any moment of the job. Given no address, the kernel would fill the first gap,
// which may be a range that the job has just unmapped and still counts on. So this suggests a place far below
// the libraries; if that is taken, the kernel picks another (mmap(2)).
static uint64_t place_for_event(uint32_t tid, uint64_t bytes)
{
    const uint64_t distance = 16ULL << 30, libraries = (uint64_t)&open_events & -(1ULL << 21);
    return libraries > 2 * distance ? libraries - distance + tid % MOST_OPEN_EVENTS * bytes : 0;
}

long trigger_open_event(struct perf_event_attr *attributes, uint32_t tid, uint64_t page_count)
{
    if (open_events >= MOST_OPEN_EVENTS)
        return -ENOMEM;
    long fd = SYSCALL(perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC), page = fd;
    if (fd >= 0) {
        SYSCALL(fcntl, fd, F_SETSIG, SAMPLE_SIGNAL);
        SYSCALL(fcntl, fd, F_SETOWN_EX, (&(struct f_owner_ex){F_OWNER_TID, (pid_t)tid}));
        SYSCALL(fcntl, fd, F_SETFL, O_ASYNC);
        uint64_t bytes = page_count * agent_auxiliary(AT_PAGESZ);
        page = SYSCALL(mmap, place_for_event(tid, bytes), bytes, PROT_READ, MAP_SHARED, fd, 0);
        SYSCALL(close, fd);
    }
    open_events += !syscall_failed(page);
    return page;
}

void trigger_close_event(void *page, uint64_t page_count)
{
    SYSCALL(munmap, page, page_count * agent_auxiliary(AT_PAGESZ));
    open_events--;
}

// On an old kernel (`timers_intrude`), a timer's signal can arrive inside a system call and make it fail with
// EINTR. That is harmless only where the handler can start the call again.
static bool timer_is_safe(void)
{
    return !agent.settings.timers_intrude || MACHINE_RESTARTS_CALLS;
}

// Grows by one tick for each tick that falls in the kernel.
static uint64_t system_ns(void)
{
    uint64_t user_ns = agent_clock_ns(CLOCK_THREAD_USER_TICKS);
    return since(user_ns, agent_clock_ns(CLOCK_THREAD_TICKS));
}

// Zero, or a negative errno. `purpose` is set last, since the handler may run at any point and acts on it.
static int start_event(struct trigger *trigger, enum event_purpose purpose, uint64_t period_ns)
{
    struct perf_event_attr attributes = {.size = PERF_ATTR_SIZE_VER0,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .exclude_kernel = 1};
    trigger->system_ns = system_ns();
    trigger->weighed_ns = agent_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    trigger->event_period_ns = period_ns;
    long page = trigger_open_event(&attributes, trigger->tid, 1);
    if (syscall_failed(page))
        return (int)page;
    trigger->event_page = (void *)page;
    atomic_signal_fence(memory_order_seq_cst);
    trigger->purpose = purpose;
    return 0;
}

static void stop_event(struct trigger *trigger)
{
    trigger->purpose = NO_EVENT;
    atomic_signal_fence(memory_order_seq_cst);
    if (trigger->event_page)
        trigger_close_event(trigger->event_page, 1);
    trigger->event_page = NULL;
}

// A seccomp filter may kill the process for calling perf_event_open (seccomp(2)). A real-time kernel sends
// the event's signal late, when the thread may have entered a system call.
static bool event_may_harm(void)
{
    return SYSCALL(prctl, PR_GET_SECCOMP) > 0 ||
           SYSCALL(faccessat, AT_FDCWD, "/sys/kernel/realtime", F_OK) == 0;
}

// Starts an event in place of unfair ticks. The user did not ask for it, so it must be safe, and after one
// refusal the process tries no more.
static bool start_fair_event(struct trigger *trigger, enum event_purpose purpose, uint64_t period_ns)
{
    static atomic_bool was_refused;
    if (was_refused)
        return false;
    int rc = event_may_harm() ? -EPERM : start_event(trigger, purpose, period_ns);
    if (rc < 0) {
        was_refused = true;
        channel_note(&agent.channel, NOTE_UNFAIR_TICKS, -rc);
    }
    return rc == 0;
}

// On a crowded core, no tick meets a new thread's first `hidden_ns`. So a random point of one period is
// drawn. If it lies within that time, an event fires there once, and weighs a period. With 1 ms hidden and a
// period of 4 ms, one thread in four gets a sample of 4 ms: 1 ms on average, and the other three pay for no
// event.
static void draw_first_sample(struct trigger *trigger, uint64_t hidden_ns)
{
    uint64_t point_ns = hash_mix(agent_clock_ns(CLOCK_MONOTONIC), trigger->tid) % agent.settings.period_ns;
    trigger->drawn_ns = hidden_ns;
    if (point_ns < hidden_ns && !start_fair_event(trigger, EVENT_FOR_START, point_ns + 1))
        trigger->drawn_ns = 0;
}

void trigger_start(struct trigger *trigger, uint32_t tid)
{
    *trigger = (struct trigger){.timer = -1, .tid = tid};
    if (agent.settings.period_ns < agent.settings.tick_ns || agent.settings.timers_intrude) {
        int rc = start_event(trigger, EVENT_FOR_RATE, agent.settings.period_ns);
        if (rc < 0)
            channel_note(&agent.channel, timer_is_safe() ? NOTE_NO_PERF_EVENT : NOTE_NO_SAFE_TRIGGER, -rc);
    } else if (UNLIKELY(crowding_hidden_ns())) {
        draw_first_sample(trigger, crowding_hidden_ns());
    }
    // On an old kernel, an event is enough by itself: it fires only in user mode, and so interrupts no call.
    if (trigger->purpose == EVENT_FOR_RATE ? !agent.settings.timers_intrude : timer_is_safe())
        trigger->timer = start_timer(tid);
    sampled_event_start(trigger->rings, tid);
}

void trigger_stop(struct trigger *trigger)
{
    sampled_event_stop(trigger->rings);
    if (trigger->timer >= 0)
        SYSCALL(timer_delete, trigger->timer);
    stop_event(trigger);
    *trigger = (struct trigger){.timer = -1};
}

EACH_SAMPLE bool trigger_sent(const siginfo_t *info)
{
    // Events send POLL_IN, because of F_SETSIG (fcntl(2)). A socket's own SIGURG comes as SI_KERNEL.
    return info->si_code == POLL_IN || (info->si_code == SI_TIMER && info->si_value.sival_int == TIMER_MARK);
}

// An event's sample weighs its period. One that arrives after the event was stopped weighs nothing.
static uint64_t event_weight_ns(struct trigger *trigger)
{
    if (trigger->purpose == NO_EVENT)
        return 0;
    if (trigger->purpose == EVENT_FOR_START) {
        stop_event(trigger);
        return agent.settings.period_ns;
    }
    if (trigger->purpose == EVENT_FOR_CROWD && ++trigger->crowding.signs == EVENTS_PER_REVIEW &&
        !crowding_review(&trigger->crowding)) {
        stop_event(trigger);
        set_timer(trigger->timer, timer_interval_ns(), timer_interval_ns());
    }
    trigger->weighed_ns += trigger->event_period_ns;
    return trigger->event_period_ns;
}

// For a tick while an event samples user mode. It weighs nothing unless it fell in the kernel.
static uint64_t kernel_weight_ns(struct trigger *trigger)
{
    uint64_t before_ns = trigger->system_ns;
    trigger->system_ns = system_ns();
    if (trigger->system_ns <= before_ns)
        return 0;
    return kernel_tick_weight_ns(&trigger->weighed_ns, agent_clock_ns(CLOCK_THREAD_CPUTIME_ID),
                                 trigger->system_ns - before_ns, trigger->event_period_ns);
}

// Two samples are one tick of CPU time apart, unless the thread left its core between them. Several uneven
// ones lead to a review, and on a crowded core an event takes over. If none can, the samples are marked as
// biased until a review finds the core free. With a period above the tick, every sample counts as uneven.
static void watch_for_crowd(struct trigger *trigger, uint64_t elapsed_ns)
{
    uint64_t tick_ns = agent.settings.tick_ns;
    bool is_even =
        elapsed_ns + 2 * SHORT_INTERVAL_NS > tick_ns && elapsed_ns < tick_ns + 2 * SHORT_INTERVAL_NS;
    uint32_t signs_per_review = trigger->is_biased ? BIASED_TICKS_PER_REVIEW : UNEVEN_TICKS_PER_REVIEW;
    if (LIKELY(is_even && !trigger->is_biased) || ++trigger->crowding.signs < signs_per_review ||
        trigger->purpose)
        return;
    // A little under the period. In step with the tick, the event could fire inside the tick's interrupt each
    // time, where it is dropped as kernel time.
    uint64_t period_ns = MAX(agent.settings.period_ns, tick_ns) / 64 * 61;
    bool is_crowded = crowding_review(&trigger->crowding);
    trigger->is_biased = is_crowded && !start_fair_event(trigger, EVENT_FOR_CROWD, period_ns);
    // Only a timer that fires on every tick can tell which of them fell in the kernel.
    if (trigger->purpose == EVENT_FOR_CROWD)
        set_timer(trigger->timer, SHORT_INTERVAL_NS, SHORT_INTERVAL_NS);
}

EACH_SAMPLE uint64_t trigger_weight_ns(struct trigger *trigger, const siginfo_t *info)
{
    if (UNLIKELY(info->si_code == POLL_IN))
        return event_weight_ns(trigger);
    trigger->ticks_met++;
    if (UNLIKELY(trigger->purpose >= EVENT_FOR_CROWD))
        return kernel_weight_ns(trigger);
    // The CPU time since the last signal (timer_getoverrun(2)). The ticks of a long system call make one
    // signal.
    uint64_t elapsed_ns = (1 + (uint64_t)info->si_overrun) * timer_interval_ns();
    if (LIKELY(trigger->has_fired)) {
        watch_for_crowd(trigger, elapsed_ns);
        return elapsed_ns;
    }
    // The thread's first sample leaves out the time that draw_first_sample has covered.
    uint64_t drawn_ns = trigger->drawn_ns;
    trigger->drawn_ns = since(elapsed_ns, drawn_ns);
    if (trigger->drawn_ns)
        return 0;
    trigger->has_fired = true;
    return first_tick_weight_ns(elapsed_ns - drawn_ns, agent.settings.tick_ns);
}
