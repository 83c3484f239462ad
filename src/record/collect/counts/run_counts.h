// The counts of a whole run, which its supervisor has taken.
#pragma once

#include "channel/regions.h"
#include "core/buffer.h"
#include "hardware/counters/plan.h"

struct job;

// A MESSAGE_COUNTS is any number of these. The values are from the start of the run.
struct run_count {
    uint32_t kind;   // TALLY_RUN_EVENTS or TALLY_UNCOUNTED
    uint32_t detail; // the core plus 1, or the problem
    uint32_t size;
    uint64_t since_ns; // when they were last sent, or 0
    uint64_t values[EVENTS_FIRST + SET_MAX_EVENTS];
    char labels[SET_MAX_EVENTS * LABEL_BYTES];
};

void run_counts_write(struct job *job, const struct buffer *message);

// Says so if the event of --sample-on cannot be had.
void run_counts_note_sampled(struct job *job);
