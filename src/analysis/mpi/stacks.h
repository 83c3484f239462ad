// What stacks have to do with MPI.
#pragma once

#include "analysis/place.h"

// The MPI function that a stack is in, or 0. The collector ends a stack there.
static inline uint32_t stack_mpi_function(const struct profile *profile, uint32_t stack)
{
    uint32_t function = stack_tip(profile, stack)->function;
    return profile_function(profile, function)->flags & FUNCTION_MPI ? function : 0;
}

// Whether it is of time that a selected thread spent at a known place outside MPI, in the stretch or not.
static inline bool sample_is_outside_mpi(const struct analysis *analysis, const struct sample *sample)
{
    return sample->stack && !sample->event && analysis_selects_source(analysis, sample) &&
           !stack_mpi_function(analysis->profile, sample->stack);
}

enum machinery { MACHINERY_LAUNCHER = 1, MACHINERY_LIBRARY = 2 };

// By stack, the flags of the machinery that it passes through. The caller frees it.
uint8_t *machinery_find(const struct analysis *analysis);

// Whether a thread at this stack is a launcher's, or one that MPI, CUDA or sonde keeps for its own ends.
bool machinery_owns(const struct analysis *analysis, const uint8_t *machinery, uint32_t thread,
                    uint32_t stack);
