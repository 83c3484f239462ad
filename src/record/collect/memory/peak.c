// Keeps the snapshot of a job's peak.
#include "channel/blocks.h"
#include "record/collect/memory/memory.h"
#include "record/collect/memory/model.h"

static double bytes_in_use(const struct snapshot *snapshot)
{
    return snapshot_bytes(snapshot, ~(KIND_BIT(HOLDING_FREED) | KIND_BIT(HOLDING_UNEXPLAINED)));
}

void memory_offer_peak(struct job_memory *memory, const struct snapshot *snapshot)
{
    double bytes = snapshot_bytes(snapshot, ALL_KINDS);
    memory->highest_bytes = MAX(memory->highest_bytes, bytes);
    double least_bytes = memory->highest_bytes * (1 - SAME_PEAK);
    if (bytes < least_bytes ||
        (snapshot_bytes(&memory->peak, ALL_KINDS) >= least_bytes &&
         bytes_in_use(snapshot) < bytes_in_use(&memory->peak) + bytes * LEAST_CHANGE / 4 &&
         !memory->peak_awaits_names))
        return;
    snapshot_copy(&memory->peak, snapshot);
    memory->peak_awaits_names = memory->awaits_names;
    memory->peak_is_written = false;
}

// The process's blocks are as it says, and all else is as it was last weighed.
void memory_on_peak(struct live_process *process, const struct record *record)
{
    const struct peak_record *told = (const struct peak_record *)record;
    struct job *job = process->job;
    struct process_memory *own = memory_of_process(process);
    AUTO(snapshot_free) struct snapshot part = {0}, whole = {job_time_us(job, record->time_ns)};
    for (const struct peak_line *line = told->lines; line < told->lines + PEAK_MOST_LINES; line++) {
        struct holder holder = {line == told->lines ? HOLDING_UNEXPLAINED
                                : line->is_mapping  ? HOLDING_MAPPING
                                                    : HOLDING_HEAP,
                                memory_stack(job->memory, line->stack)};
        snapshot_add(&part, holder, (double)line->resident_bytes,
                     line == told->lines ? 0 : (double)line->allocated_bytes);
        snapshot_add_variance(&part, holder, line->variance);
    }
    double block_bytes = snapshot_bytes(&part, ALL_KINDS), peak_bytes = (double)told->peak_bytes;
    // It takes pages that were only read for resident ones. And its peak may be an earlier one.
    if (process->is_foreign || block_bytes > peak_bytes * 1.1 ||
        (double)told->lines[0].resident_bytes > peak_bytes / 20 ||
        peak_bytes >
            (double)profile_rank(job->recording.profile, job->recording.rank)->machine_memory_kib * 1024)
        return;
    TABLE_EACH (const struct held, line, &own->weighed.lines)
        if (!(KINDS_OF_BLOCKS & KIND_BIT(line->holder.kind)))
            snapshot_add(&part, line->holder, line->resident_bytes, line->allocated_bytes);
    double bytes = snapshot_bytes(&part, ALL_KINDS);
    snapshot_fit(&part, MIN(bytes, peak_bytes));
    snapshot_merge(&whole, &part);
    VEC_EACH (other, &job->processes)
        if (*other != process && holds_memory(*other) && !(*other)->is_exiting && (*other)->memory)
            snapshot_merge(&whole, &(*other)->memory->weighed);
    tmpfs_add_lines(&job->memory->files, job->recording.profile, &whole);
    memory_offer_peak(job->memory, &whole);
}

void memory_write_peak(struct job *job)
{
    struct job_memory *memory = job->memory;
    if (memory && !memory->peak_is_written)
        snapshot_write(&memory->peak, &job->recording, 0, true);
    if (memory)
        memory->peak_is_written = true;
}

// A process that is killed tells of no peak. What it gained since the last weighing is taken to have gone
// into its latest large block, as far as that had room.
void memory_add_last_gain(struct job *job)
{
    struct job_memory *memory = job->memory;
    const struct live_process *largest = NULL;
    VEC_EACH (process, &job->processes)
        if ((*process)->memory &&
            (!largest || (*process)->memory->weighed_kib > largest->memory->weighed_kib))
            largest = *process;
    if (!largest || job->end.ending == ENDING_EXIT)
        return;
    const struct process_memory *own = largest->memory;
    double gain = MIN((double)job->end.peak_kib * 1024 - memory->highest_bytes,
                      (double)since(own->latest.seen_bytes, own->latest.size));
    if (gain <= 0)
        return;
    AUTO(snapshot_free) struct snapshot snapshot = {0};
    snapshot_copy(&snapshot, &memory->latest);
    snapshot.time_us = job->end.wall_us;
    snapshot_add(&snapshot, (struct holder){HOLDING_HEAP, own->latest.stack}, gain,
                 own->latest.was_weighed ? 0 : (double)own->latest.size);
    memory_offer_peak(memory, &snapshot);
}
