#include "analysis/mpi/stacks.h"

#include "core/alloc.h"

#include <fnmatch.h>

static uint8_t machinery_of(enum library_kind library)
{
    if (library == LIBRARY_LAUNCHER)
        return MACHINERY_LAUNCHER;
    return library & (LIBRARY_MPI | LIBRARY_GPU_DRIVER) ? MACHINERY_LIBRARY : 0;
}

uint8_t *machinery_find(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint8_t *by_stack = alloc_zeroed(profile_count(profile, ROW_STACK), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        by_stack[id] = by_stack[profile_stack(profile, id)->parent] |
                       machinery_of(function_library(analysis, stack_tip(profile, id)->function));
    return by_stack;
}

bool machinery_owns(const struct analysis *analysis, const uint8_t *machinery, uint32_t thread,
                    uint32_t stack)
{
    if (analysis->stacks[stack].own_frame || stack_mpi_function(analysis->profile, stack))
        return false;
    if (fnmatch("sonde-*", profile_string(analysis->profile, analysis->threads[thread].name), 0) == 0)
        return !analysis->threads[thread].is_main;
    return machinery[stack] & MACHINERY_LAUNCHER || (machinery[stack] && !analysis->threads[thread].is_main);
}
