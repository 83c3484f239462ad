// How a job is sampled, and where its samples come from. The collector itself needs no channel.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct job;

struct sampling {
    uint64_t period_ns;     // of CPU time between samples
    uint64_t tick_ns;       // the scheduler's
    bool timers_intrude;    // this kernel's CPU timers can interrupt a system call
    uint32_t event_problem; // enum counter_problem, for the event of --sample-on
    char event_name[96];
    bool traces_memory;
    bool omits_files;
};

// At each poll, `drain` hands what was taken up to `now_ns` to samples_add. It must not wait.
struct job_source {
    void (*drain)(struct job *job, void *context, uint64_t now_ns); // null if there are no samples
    void *context;
};
