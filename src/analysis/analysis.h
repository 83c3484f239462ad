// What every table is built from: a profile, narrowed to a selection and added up once.
#pragma once

#include "analysis/code/counts.h"
#include "analysis/job/timeline.h"
#include "analysis/query/bins.h"
#include "analysis/tallies.h"
#include "core/buffer.h"
#include "core/error.h"
#include "profile/code_kinds.h"

// All zeros select everything.
struct selection {
    const char *thread;            // a tid or a thread's name
    const char *process;           // a pid or a program's name
    struct buffer own_directories; // as for path_is_own; in place of the run's
    const char *region;            // a name: only what happened inside regions that have it
    const char *ranks;             // for profile_keep_ranks, which must have been called with it
    const char *from, *to;         // times since the job's start, as time_parse takes them
    bool is_for_page;
};

// Whether the profile must be read with profile_read_in_steps.
static inline bool selection_needs_steps(const struct selection *selection)
{
    return selection->is_for_page || selection->from || selection->to;
}

// The part of the run that is selected.
struct stretch {
    bool is_part;        // else it is all, and the rest is unset
    uint32_t first, end; // of the analysis's slices
    double start_us, end_us;
};

// What a stack that ends in "[waiting in OpenMP]" or its like waits for. It spins unless it is blocked.
enum spin { SPIN_NONE, SPIN_FOR_TEAM, SPIN_FOR_GPU, SPIN_OTHER };

struct stack_account {
    uint64_t self_us, total_us; // of CPU time: here, and here or below
    uint32_t own_frame;         // the innermost in the user's own source, or 0
    uint32_t size;              // the stacks with CPU time from here down, this one included
    enum spin spin;
    bool starts_worker; // a forked one: the frames above it are its parent's
};

struct thread_account {
    uint64_t running_us, starved_us, waiting_us, sampled_us;
    uint64_t spin_us; // of the sampled
    uint64_t end_us;
    uint32_t name; // string
    bool is_selected, is_main, has_ended, was_cut_off;
    bool is_accounted; // the kernel's figures for it were seen
};

struct process_account {
    const struct process_use *use; // the last, or null
    uint64_t cpu_us, sampled_us;
    uint64_t cut_off_us; // when a thread of it was first cut off, or 0
    bool is_selected;
};

struct analysis {
    const struct profile *profile;
    struct selection selection;
    struct totals job;     // in a stretch, its wall times, usage and peak are the stretch's
    struct table timeline; // of the stretch
    struct bins slices;    // the finest in which facts can be told apart, over the whole run
    struct stretch stretch;

    // By id.
    struct stack_account *stacks;
    struct thread_account *threads;
    struct process_account *processes;
    enum library_kind *libraries; // by module
    uint8_t *known_kinds;         // by function, its kind plus 1, once that has been asked for
    bool *is_own_file;
    bool *is_launch_stub; // by function
    bool *is_selected_region;
    bool has_own_lines; // in any stack

    // The stacks with CPU time, each before those that it calls. The first is stack 0, the root of all.
    uint32_t *preorder;
    struct table source_lines;
    struct counts counts;
    struct tallies tallies;  // of the whole run
    struct history *history; // of those: see query/growth.h
    struct shelf *shelf;

    uint64_t sample_count, rooted_count;
    double sampled_us, spin_us, skip_variance_ms2;
    double kernel_cpu_us; // of the selection; NaN if unknown
    double cpu_us;        // the larger of the two, of which all shares are
};

// The profile and the selection's texts must outlive the analysis.
struct analysis *analysis_new(const struct profile *profile, const struct selection *selection);
void analysis_free(struct analysis **analysis);

// An error if the selection names a thread, process, region or time that the profile lacks.
struct error *analysis_check_selection(const struct analysis *analysis);

// To some threads or regions, whatever the time.
static inline bool analysis_is_narrowed(const struct analysis *analysis)
{
    return analysis->selection.thread || analysis->selection.process || analysis->selection.region;
}

// For errors: the period at which even samples would be as exact as these, some of which were skipped.
static inline double analysis_period_us(const struct analysis *analysis)
{
    return (double)analysis->job.first_rank->period_us +
           (analysis->sampled_us > 0 ? analysis->skip_variance_ms2 * 1e6 / analysis->sampled_us : 0);
}

// For the noise of a diff: the CPU time that one sample stands for.
static inline double analysis_sample_us(const struct analysis *analysis)
{
    double mean_us = analysis->sample_count ? analysis->sampled_us / (double)analysis->sample_count : 0;
    return MAX(mean_us, analysis_period_us(analysis));
}

static inline enum library_kind function_library(const struct analysis *analysis, uint32_t function)
{
    return analysis->libraries[profile_function(analysis->profile, function)->module];
}

enum code_kind function_kind(const struct analysis *analysis, uint32_t function);

// The CPU time of the stacks that have something in common, such as a function. Recursion counts once.
struct stack_sum {
    uint64_t self_us, total_us;
    uint32_t counted_until; // the place in preorder before which all of the total is counted
};

// Adds the stack at a place in preorder. Places must come in order. The first adds only the samples that have
// no stack.
static inline void stack_sum_add(struct stack_sum *sum, const struct analysis *analysis, uint32_t at)
{
    const struct stack_account *stack = &analysis->stacks[analysis->preorder[at]];
    sum->self_us += stack->self_us;
    if (at == 0) {
        sum->total_us += stack->self_us;
    } else if (at >= sum->counted_until) {
        sum->total_us += stack->total_us;
        sum->counted_until = at + stack->size;
    }
}

// Whether a row that a rank wrote at the end of a slice is in the stretch.
static inline bool analysis_selects_time(const struct analysis *analysis, uint32_t rank, uint64_t time_us)
{
    const struct stretch *stretch = &analysis->stretch;
    return !stretch->is_part ||
           bin_of_row(&analysis->slices, rank, time_us) - stretch->first < stretch->end - stretch->first;
}

// Whether a sample's thread and region are selected, whatever its time and its event.
static inline bool analysis_selects_source(const struct analysis *analysis, const struct sample *sample)
{
    return analysis->threads[sample->thread].is_selected && analysis->is_selected_region[sample->region];
}

// Whether a sample is of time, running or waiting, and in the selection.
static inline bool analysis_selects(const struct analysis *analysis, const struct sample *sample)
{
    return !sample->event && analysis_selects_source(analysis, sample) &&
           (!analysis->stretch.is_part ||
            analysis_selects_time(analysis, rank_of_thread(analysis->profile, sample->thread),
                                  sample->time_us));
}

static inline bool analysis_selects_tally(const struct analysis *analysis, const struct tally *tally)
{
    return analysis->threads[tally->thread].is_selected && analysis->is_selected_region[tally->region];
}
