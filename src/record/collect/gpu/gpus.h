// The collector's calls into its parts for GPUs.
#pragma once

#include "channel/records.h"
#include "record/collect/model/place.h"

struct collector;
struct job;
struct live_process;
struct live_thread;

struct gpus *gpus_new(void);
void gpus_free(struct gpus **gpus);

// After each poll of the jobs.
void gpus_poll(struct collector *collector, uint64_t now_ns);

// Before a job's slice ends.
void gpus_end_slice(struct job *job, uint64_t now_ns, bool is_last);

// For a RECORD_GPU.
void gpu_trace_receive(struct live_process *process, const struct record *record);

// For each sample of a process that has a `gpu_trace`.
void gpu_idle_notice(struct live_thread *thread, struct place place, uint64_t time_ns, uint64_t weight_ns);
