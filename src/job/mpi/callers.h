// The libraries that call MPI for somebody else.
#pragma once

#include "job/mpi/function.h"

enum caller_kind {
    CALLER_OTHER,
    CALLER_RELAY,  // a binding for Fortran or C++, or another tool
    CALLER_SCRIPT, // a binding for an interpreter
};

enum caller_kind caller_kind_by_path(const char *path);

// One thread at a time.
void callers_add(enum caller_kind kind, mpi_word start, mpi_word end);

enum caller_kind caller_kind(mpi_word address);
