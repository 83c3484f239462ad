// Charges a sample of CPU time to its thread, whoever took it: an agent, or a reader from outside.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct live_process;

struct stack_sample {
    uint64_t time_ns, weight_ns;
    uint64_t skipped_ns; // the part of the weight in which no sample could be taken
    uint32_t tid;
    uint32_t cpu_number; // the core, plus 1; or 0
    uint32_t region;     // row
    bool is_biased;
    const uint64_t *frames; // as for stacks_define
    size_t frame_count;     // at least 1
};

// A thread's samples come in order of time. The thread is added if it is new.
void samples_add(struct live_process *process, const struct stack_sample *sample);
