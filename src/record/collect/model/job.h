// What the collector keeps about a job, which is one rank.
// Members that end in `_ns` and are moments are on CLOCK_MONOTONIC.
#pragma once

#include "base/clock.h"
#include "channel/reader.h"
#include "core/budget.h"
#include "record/collect/model/survey.h"
#include "record/collect/naming/hot_code.h"
#include "record/collect/protocol.h"
#include "record/collect/sampling.h"
#include "record/system/host.h"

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
    struct consumption agents;         // not the job's work: their reads at exit, and all before an attach
    VEC(struct ended_child) ended_children;
    uint64_t kept_bytes;   // written towards the disk, and not deleted on the way
    uint64_t largest_kib;  // that any one process was seen to hold
    bool has_aliases;      // so the kernel's peak of memory is too high
    uint64_t ended_cpu_ns; // of all ended processes, as last seen
    uint64_t turns;
    uint64_t polled_ns;
    struct reading slice;
    double memory_kib_ns, memory_ns;
    struct budget counting; // for exact counts of memory
    uint64_t uncounted_kib; // the shares of processes that have ended since the last count
};

// What the user has been told of the notes in a job's channel.
struct told_notes {
    uint32_t counts[NOTE_KINDS];
    bool refusals[CHANNEL_TALLY_KINDS], damage;
};

struct job {
    struct collector *collector;
    const struct sampling *sampling;
    const struct survey *survey;
    struct job_source source;
    uint32_t id, pid, supervisor_pid;
    bool is_attached;              // it was running before, and may run on
    uint32_t outside_gaps;         // a bit for each that the user has been told of
    int socket;                    // to its supervisor; -1 if that is gone
    struct channel_reader channel; // which may have no memory
    struct told_notes told;
    uint64_t start_ns;
    uint64_t root_end_ns; // 0 while its first process lives
    bool has_outcome;
    struct outcome outcome;
    struct end end;                    // once it is finished
    uint64_t overdue_ns, reassured_ns; // see job_advance
    uint64_t resumed_ns;               // when its supervisor last said that it had gone on after a stop
    uint64_t missed_ns;                // in all, of time when it ran and the collector did not
    struct oom_watch oom;
    char *announced_folder;
    struct recording recording;
    struct hot_code hot_code;
    struct line_counts *line_counts;   // null until a .gcda file is written
    struct rank_files *files;          // null until a file is used
    struct wait_objects *wait_objects; // null until a thread waits
    struct resources resources;
    struct job_memory *memory;            // null until it is needed
    VEC(struct live_process *) processes; // parents before their children
    size_t next_position;
    bool lacks_schedules, has_hidden_process;
    uint32_t first_thread;                  // its row
    uint8_t seen_cores[MOST_CORES / 8 + 1]; // a bit for each cpu_number
    bool has_mpi_rank, owes_summary, is_finished;
    uint32_t unknown_interpreters; // a bit for each kind that the user has been told of
};

static inline uint64_t job_time_us(const struct job *job, uint64_t ns)
{
    return since(job->start_ns, ns) / NS_PER_US;
}

// Whether it was stopped too, in the time that the collector has just missed.
static inline bool job_was_stopped(const struct job *job)
{
    return job->survey->missed_since_ns && job->resumed_ns > job->survey->missed_since_ns;
}
