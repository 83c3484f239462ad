// What the collector keeps about memory, for each job and process.
#pragma once

#include "record/collect/memory/snapshot.h"
#include "record/collect/memory/tmpfs.h"
#include "record/collect/memory/touches.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"

#define LEAST_CHANGE 0.01 // of the total, that is worth a weighing or a row

// Of two snapshots whose totals differ by less, the peak is the one whose memory is still in use.
#define SAME_PEAK 0.03

struct process_memory {
    uint64_t slots; // see struct block_stack_record, for both; 0 if it has no blocks
    bool has_glibc_heap;
    struct snapshot weighed;
    uint64_t weighed_kib, weighed_cpu_ns; // its resident size and CPU time then
    struct touches touches;
    struct {
        uint64_t address, size, seen_bytes;
        uint32_t stack;
        bool was_weighed;
    } latest; // of its large blocks
    uint32_t refusals;
};

struct block_stack {
    uint64_t number;
    uint64_t stack;
};

struct job_memory {
    struct table stacks; // of struct block_stack
    struct tmpfs_files files;
    struct snapshot latest, written, peak;
    double highest_bytes;                 // of any snapshot
    bool awaits_names, peak_awaits_names; // of variables
    bool peak_is_written, is_rising, has_told_of_refusal;
    uint64_t polled_kib, polled_ns, cpu_us; // at the last poll
    uint64_t weighed_ns;                    // the time of the last weighing
    struct budget weighings;
    uint64_t
        earning_ns; // their clock: it goes with the job's CPU time, or with the wall time if that is faster
};

// Both make it if it is not there.
struct job_memory *memory_of_job(struct job *job);
struct process_memory *memory_of_process(struct live_process *process);

// The stack that an agent gave this number, or 0.
static inline uint32_t memory_stack(const struct job_memory *memory, uint64_t number)
{
    const struct block_stack *known = table_find(&memory->stacks, &number);
    return known ? (uint32_t)known->stack : 0;
}

static inline bool holds_memory(const struct live_process *process)
{
    return !process->end_ns && !process->has_vanished && !process->is_foreign && !process->has_execed &&
           process->private_kib + process->shared_kib;
}

// peak.c
void memory_offer_peak(struct job_memory *memory, const struct snapshot *snapshot);
void memory_add_last_gain(struct job *job);
