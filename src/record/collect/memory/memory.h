// Finds who holds a job's memory, and saves that as the run goes on and at its peak. See docs/memory.md.
#pragma once

#include "channel/records.h"

#include <stdbool.h>
#include <stddef.h>

struct job;
struct live_process;

// For the records of channel/blocks.h.
void memory_on_stack(struct live_process *process, const struct record *record);
void memory_on_peak(struct live_process *process, const struct record *record);

// For a sample that counts page faults, once it has been added to its thread.
void memory_on_faults(struct live_process *process, const struct sample_record *sample, size_t frame_count);

// For the child of a fork.
void memory_inherit(struct live_process *process, const struct live_process *parent);

// After each poll, with what the processes hold together. Returns that with the job's files in memory.
uint64_t memory_poll(struct job *job, uint64_t processes_kib, uint64_t now_ns);

// About how much of its resident memory is of mapped files that are not programs or libraries.
uint64_t memory_mapped_data_kib(const struct live_process *process);

// Whether the last poll found it well above the one before, and above its peak.
bool memory_is_rising(const struct job *job);

void memory_end_slice(struct job *job, bool is_last);

// Unless the file has it already.
void memory_write_peak(struct job *job);

void memory_free_process(struct live_process *process);
void memory_free_job(struct job *job);
