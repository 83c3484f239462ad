// What interrupts a thread to sample it, and how much CPU time each interruption stands for.
//
// A timer on the thread's own CPU clock fires only on the scheduler's tick, which is paid for already, and
// never while the thread sleeps. A perf event adds samples between ticks, for a higher rate or where ticks
// are unfair.
#pragma once

#include "job/agent/crowding.h"
#include "job/agent/sampled_event.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

// Its default action is to do nothing, debuggers pass it on silently, and few programs use it. So a job that
// resets its handlers behind our back loses samples, not its life.
enum { SAMPLE_SIGNAL = SIGURG };

// Why a thread has a perf event: see trigger.c.
enum event_purpose { NO_EVENT, EVENT_FOR_START, EVENT_FOR_CROWD, EVENT_FOR_RATE };

struct trigger {
    int timer; // negative if there is none
    bool has_fired;
    bool is_biased; // its core is crowded, and it can have no event
    enum event_purpose purpose;
    uint32_t ticks_met;
    struct crowding crowding;
    uint32_t tid;
    uint64_t
        drawn_ns; // how much of the thread's coming CPU time is left to a random draw, and not to the tick
    void *event_page; // the mapping that keeps a perf event open, or null
    uint64_t event_period_ns;
    uint64_t system_ns;  // with an event: the thread's system time at the last tick
    uint64_t weighed_ns; // likewise: its CPU time up to which samples have been weighed
    struct event_ring rings[SAMPLED_MAX_CONFIGS];
};

// For the calling thread.
void trigger_start(struct trigger *trigger, uint32_t tid);
void trigger_stop(struct trigger *trigger);

// Opens an event that signals the thread, and returns the address of its mapping, or a negative errno. The
// descriptor is closed at once: the mapping keeps the event alive, and the job cannot close that.
struct perf_event_attr;
long trigger_open_event(struct perf_event_attr *attributes, uint32_t tid, uint64_t page_count);
void trigger_close_event(void *page, uint64_t page_count);

bool trigger_sent(const siginfo_t *info);

// Zero if no sample is to be taken.
uint64_t trigger_weight_ns(struct trigger *trigger, const siginfo_t *info);
