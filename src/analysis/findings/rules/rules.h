// The rules. Each has a line in the table in findings.c, and a row in docs/findings.md.
#pragma once

#include "analysis/figures.h"
#include "analysis/findings/evidence.h"
#include "analysis/memory/refusals.h"
#include "core/alloc.h"

struct finding {
    char *text, *advice; // whole sentences, from the heap: what was measured, and what to try
    double seconds;
    const char *file; // a string of the profile
    double line;
    double line_cpu_s; // if the text's CPU time is spread over several lines, this one's part; or 0
};

// Whether the rule holds. If not, it sets no text or advice, and the rest of the finding is ignored.
typedef bool judge(struct evidence *evidence, struct finding *finding);

// build.c
judge judge_unoptimised_build, judge_no_debug_info, judge_strided_access, judge_division_heavy,
    judge_scalar_hot_loop;

// library.c
judge judge_reference_blas, judge_maths_heavy, judge_allocator_heavy, judge_copy_heavy;

// memory.c
judge judge_page_faults, judge_cache_misses, judge_small_io;

// holders.c
judge judge_near_memory_limit, judge_failed_allocation, judge_memory_growth;

// file.c
judge judge_many_files, judge_reopen_loop, judge_sync_loop, judge_small_requests, judge_repeated_reads,
    judge_shared_imports, judge_one_rank_io, judge_text_format;

// script.c
judge judge_interpreter_loop, judge_gc_heavy, judge_gil_contention;

// tables.c
judge judge_pandas_apply, judge_pandas_iterrows, judge_dplyr_rowwise, judge_growing_table;
judge judge_polars_map, judge_sparse_insert, judge_slow_compression, judge_one_at_a_time;

// searches.c
judge judge_list_search, judge_table_scan;

// compression.c
judge judge_slow_compressor;

// overheads.c
judge judge_small_tasks, judge_short_commands;

// imports.c
judge judge_heavy_imports;

// julia.c
judge judge_dynamic_dispatch;

// core.c
judge judge_shared_core, judge_launcher_binding, judge_oversubscribed, judge_idle_pool;

// allocation.c
judge judge_idle_cores, judge_allocation;

// processes.c
judge judge_serial_make, judge_uneven_workers;

// thread.c
judge judge_serial_phase, judge_openmp_imbalance, judge_lock_contention;

// mpi.c
judge judge_ranks_not_connected, judge_rank_imbalance, judge_small_messages;

// gpu.c
judge judge_gpu_unused, judge_tiny_kernels, judge_gpu_starved, judge_pageable_copies, judge_gpu_throttled;

static inline void finding_at_frame(struct finding *finding, const struct evidence *evidence, uint32_t id)
{
    const struct profile *profile = evidence->analysis->profile;
    const struct frame *frame = profile_frame(profile, id);
    finding->file = cell_file(profile, frame->file).text;
    finding->line = cell_nonzero(frame->line).number;
}

static inline void finding_at_place(struct finding *finding, const struct place *place)
{
    finding->file = place->file;
    finding->line = place->line;
}

// Gives the finding the activity's seconds and line, if it has that share of the CPU time.
static inline const struct activity_total *
finding_weigh_activity(struct finding *finding, struct evidence *evidence, enum activity kind, double share)
{
    const struct activity_total *total = &evidence_activities(evidence)->totals[kind];
    if (!evidence_reaches(evidence, total->cpu_s, share))
        return NULL;
    finding->seconds = evidence_wall_s(evidence, total->cpu_s);
    finding_at_frame(finding, evidence, total->own_frame);
    finding->line_cpu_s = total->own_s < 0.8 * total->cpu_s ? total->own_s : 0;
    return total;
}

// The same for the CPU time that some lines have voted with.
static inline bool finding_weigh_vote(struct finding *finding, const struct evidence *evidence,
                                      const struct line_vote *vote, double share)
{
    finding->seconds = evidence_wall_s(evidence, vote->total_s);
    finding_at_frame(finding, evidence, vote->frame);
    finding->line_cpu_s = vote->seconds < 0.8 * vote->total_s ? vote->seconds : 0;
    return evidence_reaches(evidence, vote->total_s, share);
}

// gpu_fit.c
judge judge_tensor_cores_idle, judge_gpu_oversized, judge_gpu_compiling;
void explain_gpu_refusal(struct evidence *evidence, struct finding *finding,
                         const struct refusal_row *refusal);

// In holders.c. Adds to the text who held most and who grew, and returns the row to act on, or null.
const struct memory_row *name_holders(const struct sheet *lines, struct buffer *text);
