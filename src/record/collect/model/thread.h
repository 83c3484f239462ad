// What the collector keeps about a live thread.
// Members that end in `_ns` and are moments are on CLOCK_MONOTONIC.
#pragma once

#include "base/clock.h"
#include "record/collect/model/place.h"
#include "record/collect/naming/stacks.h"
#include "record/system/procfs.h"

// The kernel's account of a thread, from /proc/PID/task/TID/schedstat.
struct schedule {
    uint64_t running_ns, queued_ns, turns;
};

struct live_thread {
    struct live_process *process;
    uint32_t tid;
    uint32_t row;              // 0 until it is needed
    uint64_t start_ns, end_ns; // the end is 0 while it lives
    struct stack_memo memo;
    uint64_t script_hints[INTERPRETER_KINDS];
    uint32_t name, written_name; // strings
    uint32_t cpu_list;           // string: of its last binding row
    uint64_t name_read_ns;

    struct place place, written_place, sampled_place;
    uint64_t most_skipped_ns; // before one sample
    uint64_t placed_ns;
    struct watch *watch;     // null unless it is sampled from outside
    uint64_t weighed_ns;     // by all its samples
    uint64_t region_address; // see struct region_address_record

    // Its time up to `looked_ns` is accounted for, but for `gap_ns` off a core, whose cause is not yet known.
    struct proc_file schedule_file;
    struct schedule schedule;
    uint64_t looked_ns;
    int64_t gap_ns;
    uint64_t sampled_ns;    // the weight of its samples since
    uint64_t times_blocked; // when last read
    struct place wait;      // where it was blocked at that look; STATE_RUNNING if it was not
    uint64_t guessed_ns;    // the time that was charged there only because that look found it there
    uint64_t charged_ns;    // an idle thread's wait is charged up to here without a look
    bool is_idle, may_have_forked, has_vanished, has_crashed;
    bool owes_end;                              // the agent has told of its start, and not yet of its end
    uint64_t running_ns, starved_ns, biased_ns; // not yet written
};
