// Code is one thread's if its stack passes through a line under which no other thread was ever seen. But the
// main thread reaches parallel code through lines of its own, so the search starts anew at each *entry*: a
// function in which other threads begin their work.
//
//     main:5 > fill                     only the main thread is under main:5, so this is serial
//     main:6 > OpenMP > body > fill     `body` is an entry, and all threads are under its lines
#include "analysis/scaling/sharing.h"

#include "analysis/mpi/stacks.h"
#include "core/alloc.h"

#define MANY UINT32_MAX

// Fewer samples than this may all fall to one of two threads by chance.
enum { FEWEST_SAMPLES = 8 };

bool stack_waits_for_team(const struct sharing *sharing, uint32_t stack)
{
    uint8_t kind = sharing->activities->stacks[stack].kind;
    return kind != ACTIVITY_LOCKING && sharing->analysis->stacks[stack].spin == SPIN_FOR_TEAM;
}

enum deed deed_of(const struct sharing *sharing, const struct sample *sample, double *seconds)
{
    const struct analysis *analysis = sharing->analysis;
    const struct stack_activity *activity = &sharing->activities->stacks[sample->stack];
    enum spin spin = analysis->stacks[sample->stack].spin;
    *seconds = (double)sample->weight / 1e6;
    if (sample->event || machinery_owns(analysis, sharing->machinery, sample->thread, sample->stack) ||
        stack_waits_for_team(sharing, sample->stack) || spin == SPIN_OTHER)
        return DEED_NONE;
    if (activity->kind == ACTIVITY_MPI)
        return DEED_MPI;
    if (sample->state == STATE_SLEEP &&
        (analysis->threads[sample->thread].is_main || analysis->stacks[sample->stack].own_frame ||
         activity->team_function)) {
        *seconds =
            idleness_during(&sharing->idleness, rank_of_thread(analysis->profile, sample->thread), sample) /
            1e6;
        return DEED_WORK;
    }
    // OpenBLAS's workers both yield and work below one function, so the tip must tell which.
    uint32_t tip = stack_tip(analysis->profile, sample->stack)->function;
    if (sample->state != STATE_RUNNING ||
        (activity->kind == ACTIVITY_YIELDING && function_kind(analysis, tip) == CODE_YIELDING))
        return DEED_NONE;
    if (activity->kind == ACTIVITY_LOCKING || activity->kind == ACTIVITY_TRANSFER || spin == SPIN_FOR_GPU)
        return DEED_WAIT;
    return activity->kind == ACTIVITY_OPENMP ? DEED_RUNTIME : DEED_WORK;
}

static bool is_plumbing(const struct analysis *analysis, uint32_t function)
{
    return function_library(analysis, function) & (LIBRARIES_OF_SYSTEM | LIBRARY_OPENMP) ||
           profile_function(analysis->profile, function)->flags & FUNCTION_MARKER;
}

// By function. An entry is the body of an OpenMP region, or else a thread's outermost function of the user's.
// Of a thread that has neither, every function is one.
static bool *find_entries(const struct sharing *sharing)
{
    const struct analysis *analysis = sharing->analysis;
    const struct profile *profile = analysis->profile;
    bool *is_entry = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *is_entry);
    AUTO(alloc_free) bool *is_workers = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *is_workers);
    AUTO(alloc_free) bool *is_foreign = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *is_foreign);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        uint32_t region = sharing->activities->stacks[sample->stack].team_function;
        is_entry[region] = region != 0;
        if (!region && !analysis->threads[sample->thread].is_main &&
            deed_of(sharing, sample, &(double){0}) == DEED_WORK)
            (analysis->stacks[sample->stack].own_frame ? is_workers : is_foreign)[sample->stack] = true;
    }
    for (uint32_t id = profile_count(profile, ROW_STACK) - 1; id > 0; id--) {
        uint32_t parent = profile_stack(profile, id)->parent, function = stack_tip(profile, id)->function;
        bool is_first_own = analysis->stacks[id].own_frame && !analysis->stacks[parent].own_frame;
        is_entry[function] |=
            (is_workers[id] && is_first_own) || (is_foreign[id] && !is_plumbing(analysis, function));
        is_workers[parent] |= is_workers[id];
        is_foreign[parent] |= is_foreign[id];
    }
    return is_entry;
}

// Who was seen under a stack or a frame: 0, one, or MANY.
struct visitors {
    uint32_t thread, rank;
    double time_us;
};

static uint32_t both(uint32_t first, uint32_t second)
{
    return !first || first == second ? second : second ? MANY : first;
}

static void add_visitors(struct visitors *sum, const struct visitors *more)
{
    *sum = (struct visitors){both(sum->thread, more->thread), both(sum->rank, more->rank),
                             sum->time_us + more->time_us};
}

// By frame. A thread goes by its place in its rank, so that the main threads of all ranks count as one.
static struct visitors *find_visitors(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) uint32_t *counts = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *counts);
    AUTO(alloc_free) uint32_t *places = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *places);
    for (int is_main = 1; is_main >= 0; is_main--)
        for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++)
            if (analysis->threads[id].is_main == is_main)
                places[id] = ++counts[rank_of_thread(profile, id)];
    AUTO(alloc_free)
    struct visitors *stacks = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *stacks);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        if (!sample->event)
            add_visitors(&stacks[sample->stack],
                         &(struct visitors){places[sample->thread], rank_of_thread(profile, sample->thread),
                                            (double)sample->weight});
    struct visitors *frames = alloc_zeroed(profile_count(profile, ROW_FRAME), sizeof *frames);
    for (uint32_t id = profile_count(profile, ROW_STACK) - 1; id > 0; id--) {
        add_visitors(&stacks[profile_stack(profile, id)->parent], &stacks[id]);
        add_visitors(&frames[profile_stack(profile, id)->frame], &stacks[id]);
    }
    return frames;
}

struct sharing sharing_measure(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct sharing sharing = {analysis,
                              activities_measure(analysis),
                              machinery_find(analysis),
                              family_find(analysis),
                              idleness_measure(analysis),
                              alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *sharing.stacks)};
    AUTO(alloc_free) bool *is_entry = find_entries(&sharing);
    AUTO(alloc_free) struct visitors *frames = find_visitors(analysis);
    double least_us = FEWEST_SAMPLES * analysis_period_us(analysis);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        const struct visitors *seen = &frames[stack->frame];
        uint32_t function = stack_tip(profile, id)->function;
        struct stack_sharing here = sharing.stacks[stack->parent];
        if (!is_plumbing(analysis, function))
            here.function = function;
        if (analysis->stacks[id].own_frame == stack->frame)
            here.caller = is_entry[function] ? 0 : analysis->stacks[stack->parent].own_frame;
        here.is_of_one_thread &= !is_entry[function];
        here.is_of_one_thread |= seen->thread != MANY && seen->time_us >= least_us;
        here.is_of_one_rank |= seen->rank != MANY && seen->time_us >= least_us;
        sharing.stacks[id] = here;
    }
    return sharing;
}

void sharing_free(struct sharing *sharing)
{
    activities_free(&sharing->activities);
    alloc_free(&sharing->machinery);
    alloc_free(&sharing->family);
    idleness_free(&sharing->idleness);
    alloc_free(&sharing->stacks);
}
