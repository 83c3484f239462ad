// The counters of a plan that share a set and can be counted, and the kernel's group of events for them.
#pragma once

#include "channel/regions.h"
#include "hardware/counters/devices.h"
#include "hardware/counters/plan.h"

struct counter_set {
    size_t counter_count, event_count;
    const struct counter *counters[SET_MAX_EVENTS];
    const struct event *events[SET_MAX_EVENTS];
    bool is_usage;   // see usage.h
    bool is_partial; // it counts on only some kinds of core, so a time off the CPU is no reason to scale it

    // A group is opened for each: 0 for the one PMU, or the types of a hybrid CPU's.
    size_t pmu_count;
    uint32_t pmus[MOST_CORE_KINDS];

    // Of its TALLY_EVENTS.
    char labels[SET_MAX_EVENTS * LABEL_BYTES];
    char forms[EVENTS_FIRST + SET_MAX_EVENTS + 1];
};

// As the kernel gives it.
struct set_reading {
    uint64_t event_count, enabled_ns, running_ns;
    uint64_t events[SET_MAX_EVENTS];
};

// Tries each counter on the calling thread, and gives it the problem that it has. With `takes_usage`, those
// that usage.h offers need no perf event.
void plan_try(struct plan *plan, bool takes_usage);

// False if it has no counter without a problem. The plan must outlive it.
bool set_gather(const struct plan *plan, size_t index, struct counter_set *set);

// `pmu` is one of a set's.
uint64_t event_config_on(const struct event *event, uint32_t pmu);

struct set_target {
    uint32_t pmu;
    int core;          // or -1 for any
    bool follows_exec; // it counts not the caller, but the programs that its children become
    bool is_self_read; // the caller wants to read the CPU's registers itself
};

// Opens a group that has yet to be enabled; its leader is first. Zero, or a negative errno with none open.
int set_open(const struct counter_set *set, struct set_target target, int fds[SET_MAX_EVENTS]);

// Groups that count on different cores are enabled at the same times, and run in turn.
static inline void set_reading_add(struct set_reading *sum, const struct set_reading *part,
                                   size_t event_count)
{
    sum->enabled_ns = MAX(sum->enabled_ns, part->enabled_ns);
    sum->running_ns += part->running_ns;
    for (size_t i = 0; i < event_count; i++)
        sum->events[i] += part->events[i];
}

// Adds the group to `sum`. False if it cannot be read.
bool set_read(const struct counter_set *set, int leader, struct set_reading *sum);

// Adds what happened between two readings to the counters of a TALLY_EVENTS.
void set_add_change(const struct counter_set *set, const struct set_reading *before,
                    const struct set_reading *after, volatile uint64_t *totals);

enum counter_problem problem_from_errno(int error_number);
