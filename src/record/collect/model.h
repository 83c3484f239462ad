// What the collector keeps about the live jobs, their processes and their threads.
// Members that end in `_ns` and are moments are on CLOCK_MONOTONIC.
#pragma once

#include "base/clock.h"
#include "channel/reader.h"
#include "record/collect/allowance.h"
#include "record/collect/naming/hot_code.h"
#include "record/collect/naming/stacks.h"
#include "record/collect/protocol.h"
#include "record/system/host.h"

// Where a thread is, and what it does there.
struct place {
    uint32_t stack, region, state;
};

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
    uint64_t placed_ns;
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
    bool is_idle, may_have_forked, has_vanished;
    bool owes_end;                              // the agent has told of its start, and not yet of its end
    uint64_t running_ns, starved_ns, biased_ns; // not yet written
};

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

    VEC(struct live_thread *) threads; // with those that ended a moment ago, lest they be found again
    struct table threads_by_tid;
    uint32_t live_threads, threads_ever;

    VEC(struct live_tally) tallies;
    struct allowance allowance; // for those that need not be saved in each slice
    uint64_t tallied_us, next_totals_us;
    struct gpu_trace *gpu_trace; // null until its CUDA probe speaks
    struct table regions;

    struct proc_file stat_file, memory_file, io_file;
    struct proc_stat stat;
    struct consumption usage;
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

// One whose parent may still wait for it.
struct ended_child {
    uint32_t pid, parent_pid;
    uint64_t seen_ns; // when it had certainly not been waited for
    struct consumption usage;
    enum { CHILD_UNCHECKED, CHILD_ZOMBIE, CHILD_GONE } state;
};

// The whole tree's use of the machine.
struct resources {
    struct consumption total, written; // so far, and as far as the readings go
    struct consumption escaped;        // by ended processes that no process of the job waited for
    struct consumption agents;         // in reading their counts at exit, which is not the job's work
    VEC(struct ended_child) ended_children;
    uint64_t kept_bytes;   // written towards the disk, and not deleted on the way
    uint64_t largest_kib;  // that any one process was seen to hold
    bool has_aliases;      // so the kernel's peak of memory is too high
    uint64_t ended_cpu_ns; // of all ended processes, as last seen
    uint64_t turns;
    uint64_t polled_ns;
    struct reading slice;
    double memory_kib_ns, memory_ns;
    uint64_t counting_debt_ns; // time spent on exact counts of memory, less what has been earned
    uint64_t uncounted_kib;    // the shares of processes that have ended since the last count
};

// What the user has been told of the notes in a job's channel.
struct told_notes {
    uint32_t counts[NOTE_KINDS];
    bool refusals[CHANNEL_TALLY_KINDS], damage;
};

struct job {
    struct collector *collector;
    uint32_t id, pid;
    int socket;                    // to its supervisor; -1 if that is gone
    struct channel_reader channel; // which may have no memory
    struct told_notes told;
    uint64_t start_ns;
    uint64_t root_end_ns; // 0 while its first process lives
    bool has_outcome;
    struct outcome outcome;
    struct end end;                    // once it is finished
    uint64_t overdue_ns, reassured_ns; // see job_advance
    struct oom_watch oom;
    char *announced_folder;
    struct recording recording;
    struct hot_code hot_code;
    struct line_counts *line_counts; // null until a .gcda file is written
    struct resources resources;
    VEC(struct live_process *) processes; // parents before their children
    size_t next_position;
    bool lacks_schedules, has_hidden_process;
    uint32_t first_thread;                  // its row
    uint8_t seen_cores[MOST_CORES / 8 + 1]; // a bit for each cpu_number
    bool has_mpi_rank, owes_summary, is_finished;
    uint32_t unknown_interpreters; // a bit for each kind that the user has been told of
};

struct collector {
    struct channel_settings settings;
    struct profile *profile; // the definitions that all the ranks share
    struct buffer own_directories;
    struct sources *sources;
    struct binaries binaries;
    struct gpus *gpus;
    VEC(struct job *) jobs;
    VEC(struct job *) finished_jobs; // whose files are not yet whole
    struct saver_workers saver_workers;
    struct worker gcov_worker;
    bool has_given_up_file;
    struct listener *listener; // null unless the ranks of a launch share it
    uint64_t start_ns, start_ticks;
    struct table processes_by_image, processes_by_pid;
    struct proc_file meminfo_file, loadavg_file;
    uint64_t machine_used_kib, last_pid;
    uint64_t idle_threads, rounds, polled_ns;
    uint32_t last_job_id;
    bool was_stopped; // since the last poll, as Ctrl-Z does to the whole job
};

static inline uint64_t job_time_us(const struct job *job, uint64_t ns)
{
    return since(job->start_ns, ns) / NS_PER_US;
}
