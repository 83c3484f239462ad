#include "analysis/findings/activity.h"

#include "analysis/code/scripts.h"
#include "analysis/place.h"
#include "core/alloc.h"

static enum activity activity_of(const struct analysis *analysis, uint32_t id)
{
    static const uint8_t by_code[CODE_KINDS] = {[CODE_ALLOCATING] = ACTIVITY_ALLOCATING,
                                                [CODE_COPYING] = ACTIVITY_COPYING,
                                                [CODE_TRANSFER] = ACTIVITY_TRANSFER,
                                                [CODE_LOCKING] = ACTIVITY_LOCKING,
                                                [CODE_YIELDING] = ACTIVITY_YIELDING,
                                                [CODE_COLLECTING] = ACTIVITY_COLLECTING,
                                                [CODE_REFERENCE_BLAS] = ACTIVITY_REFERENCE_BLAS};
    const struct function *function = profile_function(analysis->profile, id);
    if (function->flags & FUNCTION_MPI)
        return ACTIVITY_MPI;
    if (analysis->is_own_file[function->file] ||
        (function_is_script(function) && !(function->flags & FUNCTION_MARKER)))
        return ACTIVITY_WORK;
    enum activity activity = by_code[function_kind(analysis, id)];
    if (activity != ACTIVITY_WORK)
        return activity;
    enum library_kind library = function_library(analysis, id);
    return library == LIBRARY_MATHS    ? ACTIVITY_MATHS
           : library == LIBRARY_OPENMP ? ACTIVITY_OPENMP
                                       : ACTIVITY_WORK;
}

// A call keeps its kind through the rest of its own library, and through the C library.
static void classify_stacks(const struct analysis *analysis, struct activities *activities)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) uint8_t *kinds = alloc_zeroed(profile_count(profile, ROW_FUNCTION), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        kinds[id] = activity_of(analysis, id);

    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        uint32_t parent = profile_stack(profile, id)->parent, tip = stack_tip(profile, id)->function;
        const struct function *function = profile_function(profile, tip);
        enum library_kind library = function_library(analysis, tip);
        struct stack_activity stack = activities->stacks[parent];
        if (function->flags & FUNCTION_SPINNING) {
            bool is_plain = stack.kind == ACTIVITY_WORK || stack.kind == ACTIVITY_REFERENCE_BLAS;
            stack.kind =
                is_plain && analysis->stacks[id].spin == SPIN_FOR_TEAM ? ACTIVITY_YIELDING : stack.kind;
            activities->stacks[id] = stack;
            continue;
        }
        bool is_inside =
            stack.kind != ACTIVITY_WORK && stack.kind != ACTIVITY_REFERENCE_BLAS &&
            !function_is_script(function) &&
            (library & LIBRARIES_OF_SYSTEM ||
             function->module == profile_function(profile, stack_tip(profile, parent)->function)->module);
        if (stack.kind == ACTIVITY_OPENMP && !is_inside && !stack.team_function)
            stack.team_function = tip;
        stack.kind = is_inside ? stack.kind : kinds[tip];
        stack.is_in_gpu_driver =
            library == LIBRARY_GPU_DRIVER || (stack.is_in_gpu_driver && library & LIBRARIES_OF_SYSTEM);
        if (stack.is_in_gpu_driver && stack.kind != ACTIVITY_YIELDING)
            stack.kind = ACTIVITY_WORK;
        if (function_is_script(function) && !(function->flags & (FUNCTION_MARKER | FUNCTION_PRIMITIVE)))
            stack.script_function = tip;
        stack.is_in_import |= (function->flags & FUNCTION_IMPORT) != 0;
        stack.is_in_script |= function_is_script(function);
        activities->has_scripts |= stack.is_in_script;
        activities->stacks[id] = stack;
    }
}

struct activities *activities_measure(const struct analysis *analysis)
{
    uint32_t count = profile_count(analysis->profile, ROW_STACK);
    struct activities *activities = alloc_zeroed(1, sizeof *activities);
    activities->stacks = alloc_zeroed(count, sizeof *activities->stacks);
    classify_stacks(analysis, activities);
    struct line_vote votes[ACTIVITY_KINDS];
    for (int kind = 0; kind < ACTIVITY_KINDS; kind++)
        votes[kind] = LINE_VOTE;
    for (uint32_t id = 1; id < count; id++) {
        const struct stack_account *stack = &analysis->stacks[id];
        uint8_t kind = activities->stacks[id].kind;
        struct activity_total *total = &activities->totals[kind];
        if (!stack->self_us)
            continue;
        total->cpu_s += (double)stack->self_us / 1e6;
        uint32_t region = activities->stacks[id].team_function;
        if (kind != ACTIVITY_OPENMP &&
            analysis->is_own_file[profile_function(analysis->profile, region)->file])
            activities->own_team_s += (double)stack->self_us / 1e6;
        if (!total->stack || stack->self_us > analysis->stacks[total->stack].self_us)
            total->stack = id;
        line_vote_add(&votes[kind], stack->own_frame, (double)stack->self_us / 1e6);
    }
    for (int kind = 0; kind < ACTIVITY_KINDS; kind++) {
        activities->totals[kind].own_frame = votes[kind].frame;
        activities->totals[kind].own_s = votes[kind].seconds;
        line_vote_free(&votes[kind]);
    }
    return activities;
}

void activities_free(struct activities **activities)
{
    if (*activities)
        alloc_free(&(*activities)->stacks);
    alloc_free(activities);
}

void line_vote_add(struct line_vote *vote, uint32_t own_frame, double seconds)
{
    if (!own_frame)
        return;
    struct frame_votes *votes = table_upsert(&vote->frames, &(uint64_t){own_frame}, NULL);
    votes->seconds += seconds;
    vote->total_s += seconds;
    if (votes->seconds > vote->seconds) {
        vote->frame = own_frame;
        vote->seconds = votes->seconds;
    }
}

void line_vote_free(struct line_vote *vote)
{
    table_free(&vote->frames);
}
