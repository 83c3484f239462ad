// What the collector keeps about a live process.
// Members that end in `_ns` and are moments are on CLOCK_MONOTONIC.
#pragma once

#include "base/clock.h"
#include "record/collect/allowance.h"
#include "record/collect/naming/space.h"
#include "record/collect/protocol.h"
#include "record/system/procfs.h"

// What a process's memory was when its shared pages were last counted.
struct counted_memory {
    bool is_set;
    uint64_t share_kib, private_kib, shared_kib, faults;
};

struct cpu_mark {
    uint64_t time_ns, cpu_ns;
};

// What a process's agent told as it exited.
struct exit_counts {
    bool is_set;
    struct consumption usage;
    uint64_t children_faults;
};

// One image of a process: an exec ends it and starts another.
struct live_process {
    struct job *job;
    uint32_t pid, parent_pid;
    uint32_t row;              // 0 until it is needed
    uint32_t image;            // 0 while no agent has reported from it
    uint64_t start_ns, end_ns; // the end is 0 while it lives
    uint64_t heard_ns;         // its agent's latest record
    uint64_t first_stack_pointer;
    uint64_t host_stack_pointer; // Valgrind's own, which is the one that the kernel knows
    struct buffer command;       // masked
    struct space space;

    // A process in another pid namespace is seen twice, and the two cannot be joined. The agent's view has
    // the samples and is never polled; the kernel's has the resources and writes no rows.
    bool is_foreign, is_shadow;
    enum unsampled_reason unsampled;
    uint32_t diagnoses;
    bool is_watched, misses_system_time; // from outside
    int tap_error;                       // with which a perf event on it was refused

    VEC(struct live_thread *) threads; // with those that ended a moment ago, lest they be found again
    struct table threads_by_tid;
    uint32_t live_threads, threads_ever;

    VEC(struct live_tally) tallies;
    struct allowance allowance; // for those that need not be saved in each slice
    uint64_t tallied_us, next_totals_us;
    struct gpu_trace *gpu_trace; // null until its CUDA probe speaks
    struct process_files *files; // null until it uses one
    struct table regions;
    struct process_memory *memory; // null until it is needed

    struct proc_file stat_file, memory_file, io_file;
    struct proc_stat stat;
    struct consumption usage, usage_before; // so far, and when sonde attached
    struct exit_counts at_exit;
    uint64_t children_faults, waited_ns; // see unwaited.h; when that count was last found to have risen
    uint64_t cpu_ns, cpu_before_ns, written_cpu_ns; // of the pid; at this image's start; when last written
    struct cpu_mark recent_cpu[2];                  // see survivors.c
    uint64_t private_kib, shared_kib, peak_kib;
    uint64_t aliased_kib, checked_kib; // pages that it has mapped again; its shared size when last checked
    struct counted_memory counted;
    bool was_born_orphan; // its parent had gone before its agent could ask
    bool is_exiting, has_vanished, has_execed;
};
